package process

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// longestTemp leaves room for Mitogen's socket within the 103 bytes that macOS allows its path.
const longestTemp = 103 - len("/mitogen_unix_12345678.sock")

// tempName names a new folder in TMPDIR, or in /tmp if a child could not use that.
func tempName() string {
	name := "kud-" + rand.Text()[:10]
	path, err := filepath.Abs(filepath.Join(os.TempDir(), name))
	if err != nil || ((len(path) > longestTemp || !writable(os.TempDir())) && writable("/tmp")) {
		return filepath.Join("/tmp", name)
	}
	return path
}

func writable(dir string) bool {
	const write = 2
	return syscall.Access(dir, write) == nil
}

// useTemp makes a folder the child's TMPDIR, unless the caller has given it another than kud's own.
func useTemp(cmd *exec.Cmd, dir string) error {
	env := cmd.Environ()
	chosen := func(pair string) bool {
		return strings.HasPrefix(pair, "TMPDIR=") && pair != "TMPDIR="+os.Getenv("TMPDIR")
	}
	if slices.ContainsFunc(env, chosen) {
		return nil
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return fmt.Errorf("%w\nSet TMPDIR to a folder that you can write to", err)
	}
	cmd.Env = append(env, "TMPDIR="+dir)
	return nil
}
