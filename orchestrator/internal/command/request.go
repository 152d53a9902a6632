package command

import (
	"context"
	"errors"
	"io"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
)

// Request is a command's settings, and where it reports.
type Request struct {
	Config config.Config
	// Findings are those about the command line and the environment.
	Findings finding.Findings
	Events   *event.Stream
	Secrets  *redact.Secrets
	// Echo, when set, gets a copy of every log.
	Echo      io.Writer
	Selection plan.Selection
	// Again returns the command line that resumes this run at a step.
	Again func(step string) string
	// JUnit and Summary are files for CI systems. The summary is appended to.
	JUnit, Summary string
	// Archive is the backup to write or, in an apply, to restore.
	Archive string
	// Confirm returns nil once the user agrees.
	Confirm func(context.Context, Question) error
	// Terminal is set when there is one for Confirm to ask at.
	Terminal bool
}

// report shows the findings that stop nothing, and returns the others.
func (r Request) report(findings finding.Findings) error {
	for _, problem := range findings {
		switch problem.Severity {
		case finding.Warning:
			r.Events.Emit(event.Event{Kind: event.Warning, Message: problem.String(), Repeated: problem.Repeated})
		case finding.Notice:
			r.Events.Emit(event.Event{Kind: event.Note, Message: "notice: " + problem.String(), Repeated: problem.Repeated})
		case finding.Error:
		}
	}
	return findings.Err()
}

func (r Request) note(message string) { r.Events.Emit(event.Event{Kind: event.Note, Message: message}) }

func (r Request) warn(message string) {
	r.Events.Emit(event.Event{Kind: event.Warning, Message: message})
}

// output is for a command that only looks, and so keeps no log.
func (r Request) output() *engine.Output {
	if r.Echo == nil {
		return engine.NewOutput(r.Events, nil)
	}
	return engine.NewOutput(r.Events, r.Secrets.Writer(r.Echo))
}

func (r Request) toLoad(goal plan.Goal, work workdir.Dir) load.Request {
	return load.Request{Goal: goal, Config: r.Config, Findings: r.Findings, Secrets: r.Secrets, Work: work, Archive: r.Archive, Note: r.note}
}

func isRefusal(err error) bool {
	_, is := errors.AsType[finding.Refusal](err)
	return is
}
