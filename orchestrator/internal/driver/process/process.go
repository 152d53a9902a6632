// Package process runs child processes that never outlive kud.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a cancelled child has to clean up after itself.
const grace = 10 * time.Second

// cleanUp is given the child's temporary folder, and is told its process group once there is one.
const cleanUp = `[ -z "$told" ] || kill -s KILL -- "$told"
rm -rf -- "$1" || { chmod -R u+rwx "$1" && rm -rf -- "$1"; }`

// Run runs cmd, and ends everything that it started and removes what that left
// in TMPDIR. When ctx ends first, the error is the context's cause.
//
// The child gets its own session: Ansible's workers survive a signal to their
// parent alone, and without a terminal a prompt fails instead of hanging.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	temp := tempName()
	watcher, finish, err := watch(cleanUp, temp)
	if err != nil {
		return err
	}
	defer finish()
	if err := useTemp(cmd, temp); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	group := -cmd.Process.Pid
	if _, err := fmt.Fprint(watcher, group); err != nil {
		_ = syscall.Kill(group, syscall.SIGKILL)
		_ = cmd.Wait()
		return err
	}

	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		if errors.Is(err, exec.ErrWaitDelay) {
			return nil // it succeeded, but left a background process on its output
		}
		return err
	case <-ctx.Done():
	}
	// Kill fails only when the group is already gone.
	_ = syscall.Kill(group, syscall.SIGTERM)
	select {
	case <-exited:
	case <-time.After(grace):
		_ = syscall.Kill(group, syscall.SIGKILL)
		<-exited
	}
	return context.Cause(ctx)
}

// AtExit arranges for a shell command to run once: when the returned function
// is called, or when kud dies, even by SIGKILL.
func AtExit(script string, args ...string) (runNow func(), err error) {
	_, runNow, err = watch(script, args...)
	return runNow, err
}

// watch starts a process that waits on a pipe that only kud holds open. The
// script finds what was written there, which must hold no newline, in $told.
func watch(script string, args ...string) (_ io.Writer, runNow func(), err error) {
	watcher := exec.Command("/bin/sh", append([]string{"-c", "read -r told; " + script, "kud-watcher"}, args...)...)
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	watcher.Env = []string{"PATH=/usr/bin:/bin"}
	lifeline, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("starting a watcher process: %w", err)
	}
	return lifeline, func() {
		// The command fails when nothing is left to clean up.
		_ = lifeline.Close()
		_ = watcher.Wait()
	}, nil
}

// ExitCode returns the exit status in an error from Run, or -1 if it has none.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}
