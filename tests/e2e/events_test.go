//go:build lab

package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// event is a line of `-o json`.
type event struct{ Kind, Step, Status, Message string }

type events []event

// steps returns the steps that ended with this status.
func (all events) steps(status string) (steps []string) {
	for _, e := range all {
		if e.Kind == "step-ended" && e.Status == status {
			steps = append(steps, e.Step)
		}
	}
	return steps
}

// worked returns the steps that did lasting work, as opposed to looking, testing or cleaning up.
func (all events) worked() []string {
	return slices.DeleteFunc(all.steps("pass"), func(step string) bool {
		return slices.Contains([]string{"preflight", "leftovers", "kubeconfig", "kata-webhook", "kata-webhook-reset"}, step) || strings.HasPrefix(step, "test/")
	})
}

// follow runs `kud apply -o json` to its end, and hands each event to react as it comes.
func (j *job) follow(react func(*run, event), args ...string) (*run, events) {
	r := j.command(slices.Concat([]string{"apply", "-o", "json"}, args)...)
	r.Stdout = nil
	stream, err := r.StdoutPipe()
	require.NoError(j.t, err)
	require.NoError(j.t, r.Start())
	var seen events
	for lines := bufio.NewScanner(io.TeeReader(stream, &r.stdout)); lines.Scan(); {
		var e event
		require.NoError(j.t, json.Unmarshal(lines.Bytes(), &e))
		seen = append(seen, e)
		react(r, e)
	}
	return r, seen
}

// apply requires a run that succeeds.
func (j *job) apply(args ...string) events {
	j.t.Helper()
	r, seen := j.follow(func(*run, event) {}, args...)
	r.requireExit(0)
	return seen
}

// processes returns the command lines of all that kud started for this job, which share its home folder.
func (j *job) processes() (commands []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		environment, _ := os.ReadFile(process + "/environ")
		command, _ := os.ReadFile(process + "/cmdline")
		// ssh writes its title over its environment.
		if strings.Contains(string(environment), "HOME="+j.home+"\x00") || strings.Contains(string(command), j.temp) {
			commands = append(commands, strings.ReplaceAll(string(command), "\x00", " "))
		}
	}
	return commands
}
