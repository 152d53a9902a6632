package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Process names one process for good: a pid alone may be reused, a pid with its boot and start time is not.
type Process struct {
	PID     int    `json:"pid"`
	Started string `json:"started"`
}

// gate holds the program back until its pid is recorded. If the caller dies first, the read fails and nothing runs.
const gate = `read -r _ <&3 && exec "$@" 3<&-`

// Daemon is a program that outlives its caller.
type Daemon struct {
	Args       []string
	Log        string
	Namespaces uintptr // clone flags
}

// Start starts the daemon in a session of its own, and lets it run only after record has stored it.
func (d Daemon) Start(record func(Process) error) (err error) {
	log, err := os.Create(d.Log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	held, release, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, held.Close(), release.Close()) }()

	cmd := exec.Command("sh", append([]string{"-c", gate, "sh"}, d.Args...)...)
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + SystemPath}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{held}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: d.Namespaces}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start %s: %w", d.Args[0], err)
	}
	go func() { _ = cmd.Wait() }() // Only reaps: a daemon ends by being killed.

	process, err := identify(cmd.Process.Pid)
	if err != nil {
		return err
	}
	if err := record(process); err != nil {
		return err
	}
	_, err = release.WriteString("\n")
	return err
}

// SystemPath is the PATH of daemons and of commands in nodes.
const SystemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

func identify(pid int) (Process, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return Process{}, err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return Process{}, err
	}
	// The command name, in parentheses, may itself hold spaces and parentheses.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const state, startTime = 0, 19
	if len(fields) <= startTime || fields[state] == "Z" {
		return Process{}, fmt.Errorf("process %d has ended", pid)
	}
	return Process{PID: pid, Started: strings.TrimSpace(string(boot)) + "/" + fields[startTime]}, nil
}

// Alive reports whether this very process still runs.
func (p Process) Alive() bool {
	now, err := identify(p.PID)
	return err == nil && now == p
}

// Kill ends the process and waits until it is gone. A stranger that has its pid by now is left alone.
func (p Process) Kill(ctx context.Context) error {
	// The handle is a pidfd. Taken before the check, it cannot come to mean another process after it.
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }()
	if !p.Alive() {
		return nil
	}
	if err := handle.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("kill process %d: %w", p.PID, err)
	}
	return Retry(ctx, time.Minute, func() error {
		if p.Alive() {
			return fmt.Errorf("process %d still runs after SIGKILL", p.PID)
		}
		return nil
	})
}
