package ansible

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/event"
)

// Playbook is one run of ansible-playbook.
type Playbook struct {
	Path string
	// Before, when set, is a playbook that the same process runs first.
	Before string
	// Vars are extra variables. They beat the user's own.
	Vars     map[string]any
	Become   bool
	SkipTags []string
	// Limit, when set, names the only hosts that plays run on.
	Limit []string
	// Hosts must each have run a task. Without them, any one host must have.
	Hosts []string
	// Gates hold the run before some plays, by name, each until the other end of its pipe is closed.
	Gates map[string]*os.File
}

// Reporter takes a playbook's output and progress.
type Reporter interface {
	io.Writer
	Progress(kind event.Kind, name string)
}

// Reports holds what each host gave set_stats as kud_report.
type Reports map[string]json.RawMessage

// Run runs a playbook. When some hosts fail, it still returns the reports of the others.
func (r *Runner) Run(ctx context.Context, playbook Playbook, out Reporter) (Reports, error) {
	args, err := r.playbookArgs(playbook)
	if err != nil {
		return nil, err
	}
	events, feed, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = events.Close() }()

	if playbook.Before != "" {
		args = append(args, playbook.Before)
	}
	var stderr process.Tail
	cmd := r.command("ansible-playbook", append(args, playbook.Path)...)
	cmd.Stdout, cmd.Stderr = out, io.MultiWriter(out, &stderr)
	cmd.ExtraFiles = []*os.File{feed}
	gates := map[string]int{}
	for play, pipe := range playbook.Gates {
		gates[play], cmd.ExtraFiles = 3+len(cmd.ExtraFiles), append(cmd.ExtraFiles, pipe)
	}
	descriptors, _ := json.Marshal(gates) // names and numbers
	cmd.Env = append(cmd.Env, "KUD_EVENT_FD=3", "KUD_GATES="+string(descriptors))

	followed := make(chan *recap)
	go func() { followed <- follow(events, out) }()
	err = process.Run(ctx, cmd)
	_ = feed.Close()
	// A worker that left Ansible's session may still hold the pipe.
	_ = events.SetReadDeadline(time.Now().Add(5 * time.Second))
	result := <-followed

	if status := process.ExitCode(err); status > 0 {
		return result.reports, result.failure(status, stderr.Lines(errorLines))
	}
	if err != nil {
		return nil, err
	}
	return result.reports, result.requireWork(playbook.Hosts)
}

func (r *Runner) playbookArgs(playbook Playbook) ([]string, error) {
	args := slices.Concat(repeatFlag("--inventory", "", r.Inventories), r.VaultArgs, repeatFlag("--extra-vars", "@", r.ExtraVars))
	if len(playbook.Vars) > 0 {
		// A file keeps the types, and keeps the values out of the process list.
		path, err := r.WriteJSON("vars", playbook.Vars)
		if err != nil {
			return nil, fmt.Errorf("writing Ansible's variables: %w", err)
		}
		args = append(args, "--extra-vars", "@"+path)
	}
	if playbook.Become {
		args = append(args, "--become", "--become-user=root")
	}
	if len(playbook.SkipTags) > 0 {
		args = append(args, "--skip-tags="+strings.Join(playbook.SkipTags, ","))
	}
	if len(playbook.Limit) > 0 {
		args = append(args, "--limit="+strings.Join(playbook.Limit, ","))
	}
	if r.Verbose {
		args = append(args, "-vvv")
	}
	return args, nil
}
