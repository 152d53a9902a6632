package report

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
)

func runOf(events ...event.Event) *Run {
	run := &Run{Cluster: "edge"}
	for _, e := range events {
		run.Follow(e)
	}
	return run
}

func planned(steps ...string) event.Event { return event.Event{Kind: event.Planned, Steps: steps} }

func ended(step string, status event.Status, message string) event.Event {
	return event.Event{Kind: event.StepEnded, Step: step, Status: status, Message: message, Seconds: 61.5, Log: "its.log"}
}

func junitOf(t *testing.T, run *Run) string {
	data, err := run.JUnit(func(step, path string) string { return path + " of " + step + ": \x1b<]]>" })
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(data, new(struct{})))
	return string(data)
}

func TestJUnitHasACaseForEachTest(t *testing.T) {
	run := runOf(
		planned("health", "test/a", "test/b", "test/c"), ended("health", event.Passed, ""),
		ended("test/a", event.Passed, ""), ended("test/b", event.Failed, `no "pod"`), ended("test/c", event.Skipped, "no script"),
		event.Event{Kind: event.RunEnded, Status: event.Failed, Message: "tests failed", FailedTests: []string{"b"}},
	)
	require.True(t, run.HasTests())
	require.Equal(t, xml.Header+`<testsuites>
  <testsuite name="edge" tests="3" failures="1" errors="0" skipped="1">
    <testcase name="a" classname="kud.edge" time="61.500"></testcase>
    <testcase name="b" classname="kud.edge" time="61.500">
      <failure message="no &#34;pod&#34;">its.log of test/b: `+"\uFFFD"+`&lt;]]&gt;</failure>
    </testcase>
    <testcase name="c" classname="kud.edge" time="61.500">
      <skipped message="no script"></skipped>
    </testcase>
  </testsuite>
</testsuites>
`, junitOf(t, run))
}

func TestJUnitOfARunThatFailedIsNeverGreen(t *testing.T) {
	failed := event.Event{Kind: event.RunEnded, Status: event.Failed, Message: "it broke\nMend it"}
	require.Contains(t, junitOf(t, runOf(failed)), `tests="1" failures="0" errors="1" skipped="0"`)

	early := junitOf(t, runOf(planned("health", "test/a"), ended("health", event.Failed, "it broke"), failed))
	require.Contains(t, early, `tests="2" failures="0" errors="1" skipped="1"`)
	require.Contains(t, early, `<error message="it broke">`)

	failed.Failure = &event.Failure{Step: "kata-webhook-reset"}
	require.Contains(t, junitOf(t, runOf(planned("test/a"), ended("test/a", event.Failed, "no"), failed)), `failures="1" errors="1"`)
}

func TestTheSummaryIsATableThatNoMessageCanBreak(t *testing.T) {
	test := ended("test/kata", event.Failed, "a | b\n<b>@all</b>")
	test.Failure = &event.Failure{Cause: "No KVM.", Fix: "Turn it on."}
	require.Equal(t, `### kud: edge: fail

| Step | Result | Time | Note |
|---|---|---|---|
| health | pass | 1m2s |  |
| test/kata | **fail** | 1m2s | a \| b \<b\>\@all\</b\> |

Likely cause: test/kata: No KVM. Turn it on.


`, string(runOf(ended("health", event.Passed, ""), test, event.Event{Kind: event.RunEnded, Status: event.Failed, FailedTests: []string{"kata"}}).Summary()))
}

func TestTheSummarySaysWhyARunFailedOutsideItsSteps(t *testing.T) {
	failed := event.Event{Kind: event.RunEnded, Status: event.Failed, Message: "cannot fetch kubespray"}
	require.Contains(t, string(runOf(failed).Summary()), "cannot fetch kubespray")
	failed.Findings = finding.Findings{{Check: "memory", Message: "n1: too little", Hint: "Give it more."}}
	require.Equal(t, "### kud: edge: fail\n\n- n1: too little \\[memory\\] Give it more.\n\n", string(runOf(failed).Summary()))
}
