package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/report"
	"kud/orchestrator/internal/state"
)

// writeReports only warns of a failure: the run's own result must stand.
func (s *session) writeReports(run *report.Run) {
	run.Cluster = cmp.Or(s.input.Config.Name, "cluster")
	junit, err := run.JUnit(func(step, path string) string {
		const shown = 50
		var tail process.Tail
		_, _ = state.CopyLastAttempt(&tail, path, step) // the message stands without it
		return tail.Lines(shown)
	})
	if s.JUnit != "" {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(s.JUnit), 0o755), os.WriteFile(s.JUnit, junit, 0o644))
	}
	if run.HasTests() {
		err = errors.Join(err, state.Replace(s.input.Folder.Path("log", "junit.xml"), junit, 0o644))
	}
	if s.Summary != "" {
		err = errors.Join(err, appendTo(s.Summary, run.Summary()))
	}
	if err != nil {
		s.Events.Emit(event.Event{Kind: event.Warning, Message: fmt.Sprintf("a report was not written: %v", err)})
	}
}

func appendTo(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
