package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

type cost struct {
	Seconds float64 `json:"seconds"`
	// CPUSeconds counts the controller's children too, but not SSH's shared connections.
	CPUSeconds float64 `json:"controller_cpu_seconds"`
	// MachineSeconds is the CPU time of the whole machine, and so of the nodes too.
	MachineSeconds float64 `json:"machine_cpu_seconds"`
	// PeakMB is that of the first process alone: kud, or Ansible's main process.
	PeakMB float64 `json:"peak_memory_mb"`
}

func (c cost) plus(more cost) cost {
	return cost{c.Seconds + more.Seconds, c.CPUSeconds + more.CPUSeconds, c.MachineSeconds + more.MachineSeconds, max(c.PeakMB, more.PeakMB)}
}

// machineSeconds is how long all cores have worked since the boot.
func machineSeconds() (float64, error) {
	stat, err := os.ReadFile("/proc/stat")
	if err != nil {
		return 0, err
	}
	var user, nice, system, idle, waiting, interrupts, softInterrupts float64
	_, err = fmt.Sscanf(string(stat), "cpu %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &waiting, &interrupts, &softInterrupts)
	const ticksPerSecond = 100
	return (user + nice + system + interrupts + softInterrupts) / ticksPerSecond, err
}

type failure struct {
	error
	log string
}

func (f failure) Error() string { return fmt.Sprintf("%v: see %s", f.error, f.log) }

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func timed(cmd *exec.Cmd, path string) (spent cost, err error) {
	log, err := os.Create(path)
	if err != nil {
		return spent, err
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	before, err := machineSeconds()
	if err != nil {
		return spent, err
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return spent, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-time.After(100 * time.Millisecond):
			// The kernel's own account at the end would be that of the largest child.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if match := peakMemory.FindSubmatch(status); match != nil {
				kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
				spent.PeakMB = kilobytes / 1024
			}
		case err := <-ended:
			spent.Seconds, spent.CPUSeconds = time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			fmt.Fprintf(os.Stderr, "bench: %s took %.1f s\n", strings.TrimSuffix(filepath.Base(path), ".log"), spent.Seconds)
			after, statErr := machineSeconds()
			if spent.MachineSeconds = after - before; err != nil {
				return spent, failure{err, path}
			}
			return spent, statErr
		}
	}
}

// requireFailure makes sure that a side failed, and for the mistake rather than another cause.
func requireFailure(err error, words ...string) error {
	failed, ok := errors.AsType[failure](err)
	if !ok {
		return errors.Join(errors.New("a side did not report the mistake"), err)
	}
	said, err := os.ReadFile(failed.log)
	for _, word := range words {
		if !strings.Contains(string(said), word) {
			err = errors.Join(err, fmt.Errorf("%s does not say %q", failed.log, word))
		}
	}
	return err
}
