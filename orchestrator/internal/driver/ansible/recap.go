package ansible

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/event"
)

const errorLines = 8

// Error is a run of Ansible that failed.
type Error struct {
	// Status is Ansible's exit status.
	Status int
	Reason string
	// Failures holds each host that failed, by name.
	Failures []HostFailure
}

// HostFailure is the task that a host failed on.
type HostFailure struct {
	Host, Task, Message string
	Unreachable         bool
}

func (e *Error) Error() string {
	return cmp.Or(e.Reason, fmt.Sprintf("Ansible exited with status %d", e.Status))
}

// line is what playbooks/callback_plugins/kud_events.py writes.
type line struct {
	Event   string           `json:"event"`
	Name    string           `json:"name"`
	Host    string           `json:"host"`
	Message string           `json:"message"`
	Hosts   map[string]tally `json:"hosts"`
	Reports Reports          `json:"reports"`
}

type tally struct {
	OK          int `json:"ok"`
	Failures    int `json:"failures"`
	Unreachable int `json:"unreachable"`
}

// recap is what a playbook came to. hosts is nil when it never reached its end.
type recap struct {
	hosts       map[string]tally
	reports     Reports
	lastFailure map[string]line
}

func follow(events io.Reader, out Reporter) *recap {
	result := &recap{lastFailure: map[string]line{}}
	for decoder := json.NewDecoder(events); ; {
		var next line
		if decoder.Decode(&next) != nil {
			_, _ = io.Copy(io.Discard, events) // Ansible must never block on the pipe
			return result
		}
		switch next.Event {
		case "play":
			out.Progress(event.Play, next.Name)
		case "task":
			out.Progress(event.Task, next.Name)
		case "host-started":
			out.Progress(event.HostStarted, next.Host)
		case "host-ended":
			out.Progress(event.HostEnded, next.Host)
		case "failed":
			out.Progress(event.HostEnded, next.Host)
			result.lastFailure[next.Host] = next
		case "stats":
			result.hosts, result.reports = next.Hosts, next.Reports
		}
	}
}

// failure names the hosts that the recap counts as failed: a failed task may
// have been rescued.
func (r *recap) failure(status int, stderr string) error {
	err := &Error{Status: status, Reason: stderr}
	for _, host := range slices.Sorted(maps.Keys(r.hosts)) {
		failed, known := r.lastFailure[host]
		if count := r.hosts[host]; known && count.Failures+count.Unreachable > 0 {
			err.Failures = append(err.Failures, HostFailure{Host: host, Task: failed.Name, Message: failed.Message, Unreachable: count.Unreachable > 0})
		}
	}
	if len(err.Failures) > 0 {
		first := err.Failures[0]
		err.Reason = fmt.Sprintf("host %s, task %q: %s", first.Host, first.Task, first.Message)
	}
	return err
}

// requireWork exists because Ansible exits with 0 when it ran nothing.
func (r *recap) requireWork(hosts []string) error {
	if r.hosts == nil {
		return &Error{Status: 1, Reason: "Ansible exited with status 0, but reported no end of the playbook"}
	}
	if len(r.hosts) == 0 {
		return &Error{Status: 1, Reason: "Ansible matched no host\nCompare the playbook's `hosts:` with the groups of the inventory"}
	}
	idle := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return r.hosts[host].OK > 0 })
	if len(idle) > 0 {
		return &Error{Status: 1, Reason: fmt.Sprintf("Ansible ran no task on %s\nCheck the groups of these hosts in the inventory", strings.Join(idle, ", "))}
	}
	return nil
}
