package ui

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/event"
)

func TestInstallerNamesOnlyAPlaybookThatExists(t *testing.T) {
	var out strings.Builder
	sink := Installer(&out, "web nfd", func(event.Event) {})
	steps := []string{"addon/web", "addon/nfd"}
	sink(event.Event{Kind: event.Planned, Steps: steps, WithPlaybook: steps[:1]})
	for _, step := range steps {
		sink(event.Event{Kind: event.StepStarted, Step: step})
	}
	require.Equal(t, "Deploying web using configure-web.yml playbook..\nDeploying nfd..\n", out.String())
}
