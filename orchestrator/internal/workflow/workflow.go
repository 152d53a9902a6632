// Package workflow carries out a command: it gathers the planner's input, gives
// each step its action, and hands them to the engine.
package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/report"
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
	// Confirm returns nil once the user consents.
	Confirm func(context.Context, Question) error
	// Terminal is set when there is one for Confirm to ask at.
	Terminal bool
}

// ErrTestsFailed says that all went well except for tests.
var ErrTestsFailed = errors.New("tests failed")

// Plan plans an apply from files alone. Bad input is among the plan's findings.
func Plan(ctx context.Context, request Request) (*plan.Plan, error) {
	s := newSession(request, plan.Apply)
	s.readOnly = true
	defer s.close()
	err := s.loadAll(ctx)
	if refusal, ok := errors.AsType[finding.Refusal](err); ok {
		return plan.Refused(s.input.Config.Name, append(s.found, refusal...)), nil
	}
	return s.plan, err
}

// InstallToolchain fetches kubespray and builds its Ansible.
func InstallToolchain(ctx context.Context, request Request) error {
	s := newSession(request, plan.Apply)
	s.found = append(s.found, s.Config.Mirror.Validate()...)
	s.chooseRelease()
	if err := s.report(s.found); err != nil {
		return err
	}
	if err := s.ensureToolchain(ctx); err != nil || request.Config.Plain || slices.Contains(request.Config.SkipLevers, plan.Mitogen) {
		return err
	}
	if _, err := s.tools.Mitogen(ctx, s.Config.Toolchain); err != nil {
		s.Events.Emit(event.Event{Kind: event.Warning, Message: s.withoutMitogen(err)})
	}
	return context.Cause(ctx)
}

// Check plans an apply with what the nodes show. It changes nothing, on them or under KUD_ROOT.
func Check(ctx context.Context, request Request) (*plan.Plan, error) {
	s := newSession(request, plan.Apply)
	s.readOnly, s.input.Thorough = true, true
	defer s.close()
	err := s.loadAll(ctx)
	if refusal, ok := errors.AsType[finding.Refusal](err); ok {
		return plan.Refused(s.input.Config.Name, append(s.found, refusal...)), nil
	}
	if err != nil || (len(s.members()) == 0 && !s.isForeign()) {
		return s.plan, err
	}
	if err := s.useLogin(); err != nil {
		return nil, err
	}
	if err := s.observeNodes(ctx, s.output()); !s.hasLooked() {
		return nil, err
	}
	s.makePlan()
	s.decide(ctx)
	return s.plan, nil
}

// Run works through the steps of a command.
func Run(ctx context.Context, request Request, goal plan.Goal) error {
	s := newSession(request, goal)
	defer s.close()
	ctx, s.abort = context.WithCancelCause(ctx)
	defer s.abort(nil)
	var results report.Run
	s.Events.Attach(results.Follow)
	failedTests, err := s.run(ctx)
	if err == nil && len(failedTests) > 0 {
		err = ErrTestsFailed
	}
	s.noteDeployedAtEnd(ctx)
	s.shareAtEnd(ctx)
	ended := s.outcome(err)
	ended.FailedTests = failedTests
	s.endRun(ended)
	s.Events.Emit(ended)
	s.writeReports(&results)
	return err
}

func (s *session) run(ctx context.Context) (failedTests []string, err error) {
	if err := s.loadAll(ctx); err != nil {
		if refusal, ok := errors.AsType[finding.Refusal](err); ok {
			return nil, s.report(append(s.found, refusal...))
		}
		return nil, err
	}
	// What rests on the record alone may not hold: the nodes may have been rebuilt.
	if s.plan.Findings.Err() != nil && !s.errorsRestOnRecord() {
		return nil, s.report(s.plan.Findings)
	}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	return s.execute(ctx)
}

func (s *session) outcome(err error) event.Event {
	ended := event.Event{Kind: event.RunEnded, Status: event.Passed}
	if goal := s.input.Goal; err == nil && (goal == plan.Backup || goal == plan.Reset) {
		return ended
	}
	if err == nil {
		ended.Message = fmt.Sprintf("To use cluster %s: export KUBECONFIG=%s", s.plan.Name, cmp.Or(s.input.Config.Kubeconfig, s.input.Folder.Kubeconfig()))
		if len(s.tunnels) > 0 {
			ended.Message += "\nkud's SSH tunnel ends with this run: from here, kubectl needs a route of its own to the API server."
		}
		return ended
	}
	ended.Status, ended.Message = event.Failed, err.Error()
	if refusal, ok := errors.AsType[finding.Refusal](err); ok {
		ended.Findings = finding.Findings(refusal)
	} else if failed, ok := errors.AsType[*engine.StepError](err); ok {
		ended.Failure = failed.Failure
	}
	return ended
}

func (s *session) errorsRestOnRecord() bool {
	bare := s.input
	bare.Observed = &plan.Observed{}
	if bare.Goal != plan.Apply || !bare.Record.Installed || s.isForeign() || s.found.Err() != nil {
		return false
	}
	anew := plan.Make(bare)
	anew.CheckSelection(s.Selection)
	return anew.Findings.Err() == nil
}

// execute looks at the nodes first, and plans the rest again with what they showed.
func (s *session) execute(ctx context.Context) (failedTests []string, err error) {
	s.beginRun()
	runner := engine.Engine{Events: s.Events, OpenLog: s.openLog, Explain: s.explain}
	_, unreached := runner.Run(ctx, s.bind(s.plan.Steps[:1]))
	if record := s.input.Record; unreached != nil && record.Installed && record.PolicyAPI && !s.isForeign() && s.found.Err() == nil {
		_, _ = runner.Run(ctx, s.bind([]plan.Step{plan.LeftoversStep})) // it skips rather than fails
	}
	if !s.hasLooked() {
		return nil, unreached
	}
	s.makePlan()
	s.decide(ctx)
	if err := errors.Join(s.report(s.plan.Findings), unreached); err != nil {
		return nil, err
	}
	if err := s.askConsent(ctx); err != nil {
		return nil, err
	}
	// Once the record has what this run asks for, nothing else would show that Kata lacks it.
	if kata := s.plan.Kata; kata != nil && kata.Elsewhere && !s.keepsKata() && s.input.Goal == plan.Apply {
		s.journal.Outdate("its input has changed", func(step string) bool { return step == plan.Kata })
	}
	if s.isForeign() && s.input.Goal == plan.Apply {
		if err := s.saveRecord(); err != nil {
			return nil, err
		}
	}
	steps := s.plan.Steps[1:]
	planned := event.Event{Kind: event.Planned, Runtime: s.plan.Runtime}
	for _, step := range steps {
		planned.Steps = append(planned.Steps, step.Name)
		if step.Addon.Playbook != "" {
			planned.WithPlaybook = append(planned.WithPlaybook, step.Name)
		}
		if step.Decision == plan.Run {
			planned.Running = append(planned.Running, step.Name)
		}
	}
	s.Events.Emit(planned)
	return runner.Run(ctx, s.bind(steps))
}

// report shows the findings that stop nothing, and returns the others.
func (s *session) report(findings finding.Findings) error {
	for _, problem := range findings {
		switch problem.Severity {
		case finding.Warning:
			s.Events.Emit(event.Event{Kind: event.Warning, Message: problem.String()})
		case finding.Notice:
			s.note("notice: " + problem.String())
		case finding.Error:
		}
	}
	return findings.Err()
}

func (s *session) note(message string) {
	s.Events.Emit(event.Event{Kind: event.Note, Message: message})
}
