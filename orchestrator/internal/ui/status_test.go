package ui

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/report/status"
	"kud/orchestrator/internal/state"
)

func TestOnlyAStepOfTheRunAtWorkIsRunning(t *testing.T) {
	begun := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for running, want := range map[bool]string{true: "running", false: "interrupted"} {
		var out strings.Builder
		require.NoError(t, Status(&out, &status.Cluster{
			Running: running, LastRun: &state.Entry{Step: "apply", Status: state.Started, Time: begun},
			Steps: []state.Entry{{Step: "kata", Status: state.Started, Time: begun.Add(-time.Hour)}, {Step: "kubespray", Status: state.Started, Time: begun.Add(time.Second)}},
		}))
		require.Regexp(t, `(?s)apply at [^\n]*: `+want+`\n.*kata +interrupted.*kubespray +`+want, out.String())
	}
}
