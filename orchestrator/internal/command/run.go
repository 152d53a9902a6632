// Package command carries out a command: it loads a cluster, has it planned, gives each step what it uses, and hands them to the engine.
package command

import (
	"context"
	"errors"
	"reflect"
	"time"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/report"
	"kud/orchestrator/internal/state"
)

// ErrTestsFailed says that all went well except for tests.
var ErrTestsFailed = errors.New("tests failed")

// Run works through the steps of a command.
func Run(ctx context.Context, request Request, goal plan.Goal) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var results report.Run
	request.Events.Attach(results.Follow)

	t, err := openToRun(ctx, request, goal, readWrite)
	defer t.close()
	r := run{target: t}
	if isRefusal(err) {
		err = request.report(t.Findings)
	} else if err == nil {
		t.lock.Hosts, t.lock.Lost = t.hosts().ControlPlane(), abort
		err = r.run(ctx)
	}
	if err == nil && len(r.failedTests) > 0 {
		err = ErrTestsFailed
	}
	r.end(ctx, err)
	writeReports(request, t.Input, &results)
	return err
}

// run is one pass through a command's steps.
type run struct {
	*target
	// begun is set once the run has a place in the journal, and confirmed once it may change the cluster.
	begun, confirmed bool
	failedTests      []string
	// notices holds the digests of those that the next apply need not repeat.
	notices []string
}

func (r *run) run(ctx context.Context) error {
	fromFiles := decide(ctx, r.target)
	// What is only foreseen waits for the nodes: they may hold a running cluster.
	if fromFiles.plan.Findings.Certain().Err() != nil && !r.errorsRestOnRecord() {
		return r.request.report(fromFiles.plan.Findings)
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	steps := engine.Engine{Events: r.request.Events, OpenLog: r.openLog, Explain: r.explain}
	release := r.Release.Tag
	r.readCheckoutAhead()
	_, unreached := steps.Run(ctx, fromFiles.bind(fromFiles.plan.Steps[:1]))
	if unreached != nil && r.Record.Installed && r.Record.PolicyAPI && !r.IsExternal() && r.Findings.Err() == nil {
		_, _ = steps.Run(ctx, fromFiles.bind([]plan.Step{plan.LeftoversStep})) // it skips rather than fails
	}
	if !r.hasLooked() {
		return unreached
	}
	// The cluster's own record may name another kubespray.
	if r.Release.Tag != release && r.Findings.Err() == nil {
		unreached = errors.Join(unreached, r.useToolchain(ctx))
	}

	b := decide(ctx, r.target)
	if r.Goal == plan.Apply && unreached == nil {
		r.notices = markRepeated(b.plan.Findings, r.Folder.Notices(), r.request.Secrets.Mask)
	}
	if err := errors.Join(r.request.report(b.plan.Findings), unreached); err != nil {
		return err
	}
	r.show(b)
	if err := confirm(ctx, r.request, r.Goal, b.plan); err != nil {
		return err
	}
	r.confirmed = true
	err := r.adoptPlan(b.plan)
	if err == nil {
		r.request.Events.Emit(planned(b.plan))
		b.takeFirstCopies(ctx)
		r.failedTests, err = steps.Run(ctx, b.bind(b.plan.Steps[1:]))
		b.renewCopies(ctx)
	}
	return err
}

// show puts the changes before the question.
func (r *run) show(b *binder) {
	const linesOfNewObject = 30
	if len(b.plan.Changes) > 0 {
		r.request.note(b.plan.Changes.Text(linesOfNewObject))
	}
	if unknown := b.found.Unknown; unknown != nil {
		r.request.warn("kud could not compare " + r.request.output().Summary(unknown))
	}
}

// errorsRestOnRecord reports whether they would be gone if the nodes had been rebuilt, as they may have been.
func (r *run) errorsRestOnRecord() bool {
	if r.Goal != plan.Apply || !r.Record.Installed || r.IsExternal() {
		return false
	}
	bare := *r.Cluster
	bare.Observed = &plan.Observed{}
	anew := bare.Plan()
	anew.CheckSelection(r.request.Selection)
	return anew.Findings.Err() == nil
}

func (r *run) begin(ctx context.Context) error {
	if err := r.useToolchain(ctx); err != nil {
		return err
	}
	if err := r.logIn(); err != nil {
		return err
	}
	if err := r.lockFolder(r.Folder); err != nil {
		return err
	}
	log, err := r.Folder.OpenLog(eventLog)
	if err != nil {
		return err
	}
	r.onClose(func() { _ = log.Close() })
	r.onClose(r.lock.Release)
	r.request.Events.Attach(event.JSON(log))

	entry := state.Entry{Step: r.Goal.String(), Status: state.Started, Time: time.Now().UTC()}
	if r.begun = true; r.Archive != nil {
		entry.Step = plan.Restore
	}
	_ = r.store.Note(func(journal *state.Journal) { journal.Run = entry }) // only `kud status` reads this part
	return nil
}

// adoptPlan gives the store the record that the run is to leave.
func (r *run) adoptPlan(p *plan.Plan) error {
	if r.store.Plan(p.Record); r.Goal != plan.Apply {
		return nil
	}
	// Without Kata's files there is no fingerprint, so once the record is saved, nothing else would show that Kata lacks this.
	if p.Kata != nil && p.Kata.Elsewhere && !reflect.DeepEqual(p.Kata, r.Record.Kata) {
		r.store.Amend(func(journal *state.Journal) {
			journal.Outdate("its input has changed", func(step string) bool { return step == plan.Kata })
		})
	}
	if r.IsExternal() {
		return r.store.SaveRecord()
	}
	return nil
}

func planned(p *plan.Plan) event.Event {
	planned := event.Event{Kind: event.Planned, Runtime: p.Runtime}
	for _, step := range p.Steps[1:] {
		planned.Steps = append(planned.Steps, step.Name)
		if step.Addon.HasPlaybook() {
			planned.WithPlaybook = append(planned.WithPlaybook, step.Name)
		}
		if step.Decision == plan.Run {
			planned.Running = append(planned.Running, step.Name)
		}
	}
	return planned
}

// end also follows a failure or a signal.
func (r *run) end(ctx context.Context, err error) {
	ended := r.outcome(err)
	if r.begun {
		r.share(ctx)
		r.saveNotices(err)
		_ = r.store.Note(func(journal *state.Journal) { // only `kud status` reads this part
			run := &journal.Run
			run.Status, run.Seconds = state.Passed, time.Since(run.Time).Round(time.Millisecond).Seconds()
			if err != nil {
				run.Status, run.Message = state.Failed, r.request.output().Summary(err)
			}
		})
	}
	r.request.Events.Emit(ended)
}

// saveNotices has the apply after a failure or a reset show them all again.
func (r *run) saveNotices(err error) {
	if err != nil || r.Goal == plan.Reset {
		r.Folder.SaveNotices(nil)
	} else if r.Goal == plan.Apply {
		r.Folder.SaveNotices(r.notices)
	}
}

// share brings the cluster's copy of the record up to date. Without a connection, a later run does.
func (r *run) share(ctx context.Context) {
	client := r.api.Client()
	if !r.store.Unshared() || client == nil || r.Goal != plan.Apply {
		return
	}
	_, _ = r.store.ReadLedger(ctx, client) // without an answer, the next run notes it
	if !r.confirmed || r.IsExternal() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := r.store.Share(ctx, client); err != nil {
		r.request.warn(r.request.output().Summary(err) + ". Another machine may repeat this run's steps")
	}
}
