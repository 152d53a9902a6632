// Package workflow carries out a command: it gathers the planner's input, gives
// each step its action, and hands them to the engine.
package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/toolchain"
)

// Request is a command's settings, and where it reports.
type Request struct {
	Config config.Config
	// Findings are those about the command line and the environment.
	Findings check.Findings
	Events   *event.Stream
	Secrets  *redact.Secrets
	// Echo, when set, gets a copy of every log.
	Echo io.Writer
}

// ErrTestsFailed says that all went well except for tests.
var ErrTestsFailed = errors.New("tests failed")

// Plan plans an apply from files alone. Bad input is among the plan's findings.
func Plan(ctx context.Context, request Request) (*plan.Plan, error) {
	s := newSession(request, plan.Apply)
	s.readOnly = true
	defer s.close()
	err := s.load(ctx)
	if refusal, ok := errors.AsType[check.Refusal](err); ok {
		return plan.Refused(s.input.Config.Name, append(s.found, refusal...)), nil
	}
	return s.plan, err
}

// InstallToolchain fetches kubespray and builds its Ansible.
func InstallToolchain(ctx context.Context, request Request) error {
	s := newSession(request, plan.Apply)
	s.chooseRelease()
	if err := s.report(s.found); err != nil {
		return err
	}
	_, err := toolchain.Ensure(ctx, request.Config.Toolchain, s.input.Release, s.note)
	return err
}

// Run installs or tests a cluster.
func Run(ctx context.Context, request Request, goal plan.Goal) error {
	s := newSession(request, goal)
	defer s.close()
	if err := s.load(ctx); err != nil {
		if refusal, ok := errors.AsType[check.Refusal](err); ok {
			return s.report(append(s.found, refusal...))
		}
		return err
	}
	// What rests on the record alone may not hold: the nodes may have been rebuilt.
	if s.plan.Findings.Err() != nil && !s.errorsRestOnRecord() {
		return s.report(s.plan.Findings)
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}

	failedTests, err := s.execute(ctx)
	ended := event.Event{Kind: event.RunEnded, Status: event.Passed, FailedTests: failedTests}
	if err == nil && len(failedTests) > 0 {
		err = ErrTestsFailed
	}
	if err != nil {
		ended.Status, ended.Message = event.Failed, err.Error()
	} else {
		ended.Message = fmt.Sprintf("To use cluster %s: export KUBECONFIG=%s", s.plan.Name, s.input.Folder.Kubeconfig())
		if len(s.tunnels) > 0 {
			ended.Message += "\nkud's SSH tunnel ends with this run: from here, kubectl needs a route of its own to the API server."
		}
	}
	s.Events.Emit(ended)
	return err
}

func (s *session) errorsRestOnRecord() bool {
	bare := s.input
	bare.Observed = &plan.Observed{}
	return bare.Goal == plan.Apply && bare.Record.Installed && s.found.Err() == nil && plan.Make(bare).Findings.Err() == nil
}

// execute looks at the nodes first, and plans the rest again with what they showed.
func (s *session) execute(ctx context.Context) (failedTests []string, err error) {
	runner := engine.Engine{Events: s.Events, OpenLog: s.openLog}
	if _, err := runner.Run(ctx, s.bind(s.plan.Steps[:1])); err != nil {
		if record := s.input.Record; record.Installed && record.PolicyAPI {
			_, _ = runner.Run(ctx, s.bind([]plan.Step{plan.LeftoversStep})) // it skips rather than fails
		}
		return nil, err
	}
	s.makePlan()
	if err := s.report(s.plan.Findings); err != nil {
		return nil, err
	}
	steps := s.plan.Steps[1:]
	planned := event.Event{Kind: event.Planned, Runtime: s.plan.Runtime}
	for _, step := range steps {
		planned.Steps = append(planned.Steps, step.Name)
	}
	s.Events.Emit(planned)
	return runner.Run(ctx, s.bind(steps))
}

// report shows the findings that stop nothing, and returns the others.
func (s *session) report(findings check.Findings) error {
	for _, finding := range findings {
		switch finding.Severity {
		case check.Warning:
			s.Events.Emit(event.Event{Kind: event.Warning, Message: finding.String()})
		case check.Notice:
			s.note("notice: " + finding.String())
		case check.Error:
		}
	}
	return findings.Err()
}

func (s *session) note(message string) {
	s.Events.Emit(event.Event{Kind: event.Note, Message: message})
}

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
