package workflow

import (
	"errors"
	"fmt"
	"io"
	"os"

	"kud/orchestrator/internal/engine"
)

const eventLog = "events.jsonl"

type maskedLog struct {
	io.WriteCloser
	file *os.File
}

func (l maskedLog) Close() error { return errors.Join(l.WriteCloser.Close(), l.file.Close()) }

func (s *session) openLog(name string) (io.WriteCloser, string, error) {
	file, err := s.input.Folder.OpenLog(name)
	if err != nil {
		return nil, "", fmt.Errorf("opening its log: %w", err)
	}
	var out io.Writer = file
	if s.Echo != nil {
		out = io.MultiWriter(file, s.Echo)
	}
	return maskedLog{s.Secrets.Writer(out), file}, file.Name(), nil
}

// output is for a command that only looks, and so keeps no log.
func (s *session) output() *engine.Output {
	if s.Echo == nil {
		return engine.NewOutput(s.Events, nil)
	}
	return engine.NewOutput(s.Events, s.Secrets.Writer(s.Echo))
}
