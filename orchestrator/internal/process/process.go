// Package process runs child processes that never outlive kud.
package process

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// grace is how long a cancelled child has to clean up after itself.
const grace = 10 * time.Second

// Run runs cmd and ends everything that it started. When ctx ends first, the
// error is the context's cause.
//
// The child gets its own session: Ansible's workers survive a signal to their
// parent alone, and without a terminal a prompt fails instead of hanging.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	group := -cmd.Process.Pid
	killGroup, err := AtExit(`kill -s KILL -- "$1"`, strconv.Itoa(group))
	if err != nil {
		_ = syscall.Kill(group, syscall.SIGKILL)
		_ = cmd.Wait()
		return err
	}
	defer killGroup()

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
// is called, or when kud dies, even by SIGKILL. A watcher process waits on a
// pipe that only kud holds open.
func AtExit(script string, args ...string) (runNow func(), err error) {
	watcher := exec.Command("/bin/sh", append([]string{"-c", "read -r _; " + script, "kud-watcher"}, args...)...)
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	watcher.Env = []string{"PATH=/usr/bin:/bin"}
	lifeline, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting a watcher process: %w", err)
	}
	return func() {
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
