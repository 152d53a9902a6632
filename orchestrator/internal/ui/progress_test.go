package ui

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/event"
)

// showRun plays a run whose kubespray waits 45 seconds for one host. It needs synctest's clock.
func showRun(screen *Screen) {
	events := event.NewStream(strings.Clone, Progress(screen))
	emit := func(kind event.Kind, step, message string) {
		events.Emit(event.Event{Kind: kind, Step: step, Message: message})
	}
	events.Emit(event.Event{Kind: event.Planned, Running: []string{"kubespray", "test/kata"}})
	emit(event.StepStarted, "kubespray", "")
	emit(event.Play, "kubespray", "Install etcd")
	emit(event.Task, "kubespray", "etcd : Wait")
	emit(event.HostStarted, "kubespray", "n1")
	emit(event.HostStarted, "kubespray", "n2")
	emit(event.HostEnded, "kubespray", "n1")
	time.Sleep(45 * time.Second)
	emit(event.Warning, "kubespray", "it is slow")
	events.Emit(event.Event{Kind: event.StepEnded, Step: "kubespray", Status: event.Passed, Seconds: 45})
	emit(event.StepStarted, "kata", "")
	events.Emit(event.Event{Kind: event.StepEnded, Step: "kata", Status: event.Skipped, Message: "nothing has changed"})
	emit(event.StepStarted, "test/kata", "")
	events.Emit(event.Event{
		Kind: event.StepEnded, Step: "test/kata", Status: event.Failed, Message: "no pod\nstarted", Log: "kata.log", Failure: &event.Failure{Cause: "No KVM.", Fix: "Turn it on."},
	})
	events.Emit(event.Event{Kind: event.RunEnded, Status: event.Failed, FailedTests: []string{"kata"}})
	time.Sleep(time.Minute)
}

func TestPlainLinesHaveAHeartbeatWhileAStepIsSilent(t *testing.T) {
	var stdout, stderr strings.Builder
	synctest.Test(t, func(*testing.T) { showRun(NewScreen(&stdout, &stderr)) })
	require.Equal(t, `==> kubespray
    Install etcd
      kubespray 20s | etcd : Wait | on n2
      kubespray 40s | etcd : Wait | on n2
    kubespray: pass (45s)
==> kata
    kata: skip: nothing has changed
==> test/kata
    test/kata: fail: no pod
started
    likely cause: No KVM. Turn it on.
    its log is kata.log
Test cases failed: kata
`, stdout.String())
	require.Equal(t, "warning: it is slow\n", stderr.String())
}

func TestARunThatPassesEndsWithASummary(t *testing.T) {
	var stdout strings.Builder
	synctest.Test(t, func(*testing.T) {
		events := event.NewStream(strings.Clone, Progress(NewScreen(&stdout, &stdout)))
		events.Emit(event.Event{Kind: event.Warning, Message: "as before", Repeated: true})
		for _, step := range []string{
			"preflight:pass:", "kubespray:pass:", "health:skip:nothing has changed", "kata:skip:nothing has changed",
			"addon/a:skip:kud cannot tell whether x has changed", "test/a:pass:", "test/b:skip:no device",
		} {
			parts := strings.Split(step, ":")
			events.Emit(event.Event{Kind: event.StepStarted, Step: parts[0]})
			time.Sleep(time.Second)
			events.Emit(event.Event{Kind: event.StepEnded, Step: parts[0], Status: event.Status(parts[1]), Message: parts[2]})
		}
		events.Emit(event.Event{Kind: event.RunEnded, Status: event.Passed, Message: "To use it"})
	})
	require.NotContains(t, stdout.String(), "as before")
	require.Regexp(t, `\nFinished in 7s. Steps: 1 run, 2 up to date, 1 skipped. Tests: 1 passed, 1 skipped.\nTo use it\n$`, stdout.String())
}

func TestTheFooterNeverWrapsAndItsBarNeverGoesBack(t *testing.T) {
	long := strings.Repeat("語 and\n", 40)
	p := &progress{screen: &Screen{}, step: "kubespray", play: long, task: long, working: []string{long}, ahead: []string{"kubespray", long}, begun: time.Now()}
	for columns := 10; columns < 130; columns++ {
		for _, line := range p.footer(columns) {
			require.NotContains(t, line, "\n")
			require.LessOrEqual(t, len([]rune(line))+strings.Count(line, "語"), columns, line)
		}
	}
	for before := 0.0; p.tasks < 2*typicalTasks; p.tasks++ {
		require.True(t, before <= p.done() && p.done() < 1, "after %d tasks", p.tasks)
		before = p.done()
	}
	require.Greater(t, p.done(), 0.9)
}
