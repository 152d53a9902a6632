package command

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/report/timing"
	"kud/orchestrator/internal/state"
)

// Logs copies the log of a step's last attempt. The default step is the last
// that did not pass, or else the last. With follow, it goes on until the step ends.
func Logs(ctx context.Context, request Request, step string, follow bool, out io.Writer) error {
	s, err := look(request)
	if err != nil {
		return err
	}
	entry, err := s.entryToShow(step)
	if err != nil {
		return err
	}
	path := s.Folder.Path("log", filepath.Base(entry.Log))
	end, err := state.CopyLastAttempt(out, path, entry.Step)
	if err != nil || !follow || entry.Status != state.Started {
		return err
	}
	log, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	for _, err = log.Seek(end, io.SeekStart); err == nil && ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
		going := s.Folder.Busy() && s.Folder.LoadJournal(new(finding.Findings)).Entry(entry.Step).Status == state.Started
		if _, err = io.Copy(out, log); !going {
			break
		}
	}
	return err
}

// Timings says where the time of the last run went, or that of one step's last attempt.
func Timings(request Request, step string) (*timing.Profile, error) {
	s, err := look(request)
	if err != nil {
		return nil, err
	}
	if _, err := s.entryToShow(step); err != nil {
		return nil, err
	}
	events, err := os.Open(s.Folder.Path("log", eventLog))
	if err != nil {
		return nil, err
	}
	defer func() { _ = events.Close() }()
	profile, err := timing.Read(events, step)
	if profile == nil && err == nil {
		return nil, finding.Refuse("step", strings.TrimSpace(events.Name()+" holds no run "+step), "Run `kud apply` first.")
	}
	return profile, err
}

func (s stored) entryToShow(step string) (state.Entry, error) {
	var names []string
	var shown state.Entry
	troubled := func(entry state.Entry) bool {
		return (entry.Status == state.Failed || entry.Status == state.Started) && !entry.Time.Before(s.journal.Run.Time)
	}
	for _, entry := range s.journal.Steps {
		names = append(names, entry.Step)
		if entry.Step == step || (step == "" && (troubled(entry) || !troubled(shown))) {
			shown = entry
		}
	}
	if shown.Step != "" {
		return shown, nil
	}
	hint := "These have: " + strings.Join(names, ", ") + "."
	if nearest := finding.Nearest(step, names); nearest != "" {
		hint = "Did you mean " + nearest + "?"
	} else if len(names) == 0 {
		hint = "Run `kud apply` first."
	}
	return shown, finding.Refuse("step", strings.TrimSpace("no step "+step)+" has run on "+s.Config.Name, hint)
}
