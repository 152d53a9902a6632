package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/plan"

	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/report"
	"kud/orchestrator/internal/state"
)

// writeReports only warns of a failure: the run's own result must stand.
func writeReports(request Request, in plan.Input, run *report.Run) {
	run.Cluster = cmp.Or(in.Config.Name, "cluster")
	junit, err := run.JUnit(func(step, path string) string {
		const shown = 50
		var tail process.Tail
		_, _ = state.CopyLastAttempt(&tail, path, step) // the message stands without it
		return tail.Lines(shown)
	})
	if request.JUnit != "" {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(request.JUnit), 0o755), os.WriteFile(request.JUnit, junit, 0o644))
	}
	if run.HasTests() {
		err = errors.Join(err, state.Replace(in.Folder.Path("log", "junit.xml"), junit, 0o644))
	}
	if request.Summary != "" {
		err = errors.Join(err, appendTo(request.Summary, run.Summary()))
	}
	if err != nil {
		request.warn(fmt.Sprintf("a report was not written: %v", err))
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
