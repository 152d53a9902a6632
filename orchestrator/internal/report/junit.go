package report

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
)

type suite struct {
	XMLName  xml.Name   `xml:"testsuite"`
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string  `xml:"name,attr"`
	Class   string  `xml:"classname,attr"`
	Time    string  `xml:"time,attr"`
	Failure *reason `xml:"failure"`
	Error   *reason `xml:"error"`
	Skipped *reason `xml:"skipped"`
}

type reason struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// JUnit returns a case for each test. A run that failed otherwise adds an error,
// so that it cannot look green. logOf gives the end of a step's log.
func (r *Run) JUnit(logOf func(step, path string) string) ([]byte, error) {
	s := suite{Name: r.Cluster}
	add := func(name string, took float64) *testCase {
		s.Cases = append(s.Cases, testCase{Name: name, Class: "kud." + r.Cluster, Time: fmt.Sprintf("%.3f", took)})
		return &s.Cases[len(s.Cases)-1]
	}
	for _, test := range r.tests {
		result := event.Event{Status: event.Skipped, Message: "the run ended before it"}
		if i := slices.IndexFunc(r.steps, func(e event.Event) bool { return e.Step == test }); i >= 0 {
			result = r.steps[i]
		}
		c := add(strings.TrimPrefix(test, plan.TestScript+"/"), result.Seconds)
		switch result.Status {
		case event.Failed:
			c.Failure, s.Failures = &reason{result.Message, logOf(test, result.Log)}, s.Failures+1
		case event.Skipped:
			c.Skipped, s.Skipped = &reason{Message: result.Message}, s.Skipped+1
		default:
		}
	}
	if r.ended.Status == event.Failed && (s.Failures == 0 || r.ended.Failure != nil) {
		message, _, _ := strings.Cut(r.ended.Message, "\n")
		add("kud", 0).Error, s.Errors = &reason{message, r.ended.Message}, 1
	}
	s.Tests = len(s.Cases)
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   suite
	}{Suite: s}, "", "  ")
	return slices.Concat([]byte(xml.Header), data, []byte("\n")), err
}
