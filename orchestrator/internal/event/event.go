// Package event defines the one stream that feeds the display and the event log.
package event

import (
	"encoding/json"
	"io"
	"sync"
	"time"

	"kud/orchestrator/internal/finding"
)

// Kind says what an event reports.
type Kind string

// The kinds of event.
const (
	Planned     Kind = "planned"
	StepStarted Kind = "step-started"
	StepEnded   Kind = "step-ended"
	Play        Kind = "play"
	Task        Kind = "task"
	// HostStarted and HostEnded name a host at work on the current task. They are too many for JSON.
	HostStarted Kind = "host-started"
	HostEnded   Kind = "host-ended"
	Note        Kind = "note"
	Warning     Kind = "warning"
	RunEnded    Kind = "run-ended"
	// SlotChanged says that work on a pool's slot begins or, with a status, has ended.
	SlotChanged Kind = "slot"
)

// Status is the outcome of a step or a run.
type Status string

// The outcomes.
const (
	Passed  Status = "pass"
	Failed  Status = "fail"
	Skipped Status = "skip"
)

// Event is one thing that happened. Its JSON form is a released interface.
type Event struct {
	Format  int       `json:"format"`
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind"`
	Slot    string    `json:"slot,omitempty"`
	Step    string    `json:"step,omitempty"`
	Message string    `json:"message,omitempty"`
	Status  Status    `json:"status,omitempty"`
	Seconds float64   `json:"seconds,omitempty"`
	Log     string    `json:"log,omitempty"`
	// Steps and Runtime are set once the run is planned. Steps holds those still to come.
	Steps   []string `json:"steps,omitempty"`
	Runtime string   `json:"runtime,omitempty"`
	// Running holds those of Steps that will not be skipped.
	Running []string `json:"running,omitempty"`
	// WithPlaybook holds those of Steps that run an addon's playbook.
	WithPlaybook []string `json:"-"`
	// Repeated marks a notice that the last apply has shown, and that a display may leave out.
	Repeated bool `json:"-"`
	// FailedTests is set when a run ends, in run order.
	FailedTests []string `json:"failedTests,omitempty"`
	// Failure is set when a step, a test or a run has failed.
	Failure *Failure `json:"failure,omitempty"`
	// Findings are the errors of a run that was refused.
	Findings finding.Findings `json:"findings,omitempty"`
}

// Failure is what a person needs to know of a failed step.
type Failure struct {
	Step  string   `json:"step"`
	Hosts []string `json:"hosts,omitempty"`
	// Task and Message are those of the first host.
	Task    string `json:"task,omitempty"`
	Message string `json:"message"`
	Cause   string `json:"cause,omitempty"`
	Fix     string `json:"fix,omitempty"`
	// Next is the command to run.
	Next string `json:"next,omitempty"`
	Log  string `json:"log,omitempty"`
}

// Masked returns a copy without secrets.
func (f Failure) Masked(mask func(string) string) *Failure {
	f.Task, f.Message, f.Cause, f.Next = mask(f.Task), mask(f.Message), mask(f.Cause), mask(f.Next)
	return &f
}

const format = 1

// Sink receives events, one at a time.
type Sink func(Event)

// Stream hands each event to its sinks.
type Stream struct {
	mu    sync.Mutex
	mask  func(string) string
	sinks []Sink
}

// NewStream returns a stream that passes every message through mask.
func NewStream(mask func(string) string, sinks ...Sink) *Stream {
	return &Stream{mask: mask, sinks: sinks}
}

// Mask takes the secrets out of a text that is kept elsewhere.
func (s *Stream) Mask(text string) string { return s.mask(text) }

// Attach adds a sink for the events to come.
func (s *Stream) Attach(sink Sink) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sinks = append(s.sinks, sink)
}

// Emit stamps an event and delivers it.
func (s *Stream) Emit(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.Format, e.Time, e.Message = format, time.Now().UTC(), s.mask(e.Message)
	e.Findings = e.Findings.Masked(s.mask)
	if e.Failure != nil {
		e.Failure = e.Failure.Masked(s.mask)
	}
	for _, sink := range s.sinks {
		sink(e)
	}
}

// JSON returns a sink that writes one object per line. A reader that goes away
// must not stop an installation, so write errors are dropped.
func JSON(out io.Writer) Sink {
	encoder := json.NewEncoder(out)
	return func(e Event) {
		if e.Kind != HostStarted && e.Kind != HostEnded {
			_ = encoder.Encode(e)
		}
	}
}
