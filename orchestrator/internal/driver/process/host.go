package process

import (
	"os"
	"os/exec"
	"os/user"
)

// Home is the user's home folder. A container or a service may have no HOME.
func Home() string {
	if dir := os.Getenv("HOME"); dir != "" {
		return dir
	}
	if current, err := user.Current(); err == nil {
		return current.HomeDir
	}
	return os.TempDir()
}

// OnPath reports whether this machine has a program.
func OnPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
