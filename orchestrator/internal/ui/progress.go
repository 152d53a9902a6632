package ui

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
)

const (
	// heartbeat is the longest silence of a step: CI systems end quiet jobs.
	heartbeat = 20 * time.Second
	tick      = 200 * time.Millisecond
)

// progress follows a run. Its timer goes only while a step does.
type progress struct {
	mu     sync.Mutex
	screen *Screen
	timer  *time.Timer

	begun, stepBegun, lastLine time.Time
	// ahead holds the steps with work to do that have not ended, and finished the weight of the others.
	ahead    []string
	finished float64
	outcomes tally

	step, play, task string
	tasks            int
	working          []string
}

// Progress returns a sink that shows a run: live on a terminal, and elsewhere as plain lines.
func Progress(screen *Screen) event.Sink {
	p := &progress{screen: screen, begun: time.Now()}
	return func(e event.Event) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.follow(e)
		p.print(e)
	}
}

func (p *progress) follow(e event.Event) {
	switch e.Kind {
	case event.Planned:
		p.ahead = slices.Clone(e.Running)
	case event.StepStarted:
		p.step, p.stepBegun, p.play, p.task, p.tasks, p.working = e.Step, e.Time, "", "", 0, nil
		p.timer = time.AfterFunc(tick, p.refresh)
	case event.Play:
		p.play = e.Message
	case event.Task:
		p.task, p.tasks, p.working = e.Message, p.tasks+1, nil
	case event.HostStarted:
		p.working = append(p.working, e.Message)
	case event.HostEnded:
		p.working = slices.DeleteFunc(p.working, func(host string) bool { return host == e.Message })
	case event.StepEnded:
		if i := slices.Index(p.ahead, e.Step); i >= 0 {
			p.ahead, p.finished = slices.Delete(p.ahead, i, i+1), p.finished+weight(e.Step)
		}
		p.outcomes.add(e)
		p.step = ""
		p.timer.Stop()
		p.screen.setFooter(nil)
	default:
	}
}

func (p *progress) refresh() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.step == "" {
		return
	}
	if p.screen.terminal != nil {
		p.screen.setFooter(p.footer(p.screen.width() - 1))
	} else if time.Since(p.lastLine) >= heartbeat {
		p.say("      %s", strings.Join(slices.DeleteFunc([]string{p.step + " " + since(p.stepBegun), p.task, p.waiting()}, isEmpty), " | "))
	}
	p.timer.Reset(tick)
}

func isEmpty(text string) bool { return text == "" }

func (p *progress) waiting() string {
	if len(p.working) == 0 {
		return ""
	}
	return "on " + finding.List(p.working)
}

func (p *progress) say(format string, args ...any) {
	p.lastLine = time.Now()
	_, _ = fmt.Fprintf(p.screen.Stdout(), format+"\n", args...)
}

func (p *progress) print(e event.Event) {
	live := p.screen.terminal != nil
	switch {
	case e.Repeated:
	case e.Kind == event.StepEnded && live && (isUpToDate(e) || onlyLooks(e)):
	case e.Kind == event.Warning:
		_, _ = fmt.Fprintln(p.screen.Stderr(), "warning:", e.Message)
	case e.Kind == event.Note && e.Step == "":
		p.say("%s", e.Message)
	case e.Kind == event.Note && live:
		p.say("     %s", p.screen.paint(dim, e.Step+": "+printableLines(e.Message)))
	case e.Kind == event.Note, e.Kind == event.Play && e.Step == plan.Kubespray && !live:
		p.say("    %s", e.Message)
	case e.Kind == event.StepStarted && !live:
		p.say("==> %s", e.Step)
	case e.Kind == event.StepEnded:
		p.printOutcome(e)
	case e.Kind == event.RunEnded && len(e.FailedTests) > 0:
		p.say("Test cases failed: %s", strings.Join(e.FailedTests, " "))
	case e.Kind == event.RunEnded && e.Status == event.Passed:
		p.say("%s", strings.TrimSpace(p.screen.paint(bold, p.outcomes.summary(since(p.begun)))+"\n"+e.Message))
	}
}

func (p *progress) printOutcome(e event.Event) {
	// A failed test stops nothing, so no error at the end explains it.
	failedTest := e.Status == event.Failed && plan.Kind(e.Step) == plan.TestScript
	switch told := e.Status == event.Skipped || failedTest; {
	case p.screen.terminal != nil:
		detail := map[bool]string{true: e.Message, false: seconds(e.Seconds)}[told]
		colour := map[event.Status]string{event.Passed: green, event.Failed: red, event.Skipped: dim}[e.Status]
		p.say("%s %-18s %s", p.screen.paint(colour, string(e.Status)), e.Step, printable(detail))
	case told:
		p.say("    %s: %s: %s", e.Step, e.Status, e.Message)
	default:
		p.say("    %s: %s (%s)", e.Step, e.Status, seconds(e.Seconds))
	}
	if failedTest {
		if e.Failure != nil && e.Failure.Cause != "" {
			p.say("    likely cause: %s %s", e.Failure.Cause, e.Failure.Fix)
		}
		p.say("    its log is %s", e.Log)
	}
}

func seconds(count float64) string {
	return time.Duration(count * float64(time.Second)).Round(time.Second).String()
}

func since(then time.Time) string { return seconds(time.Since(then).Seconds()) }
