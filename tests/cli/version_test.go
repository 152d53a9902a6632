package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVersionAgreesWithTheManual(t *testing.T) {
	var versions struct {
		Format    int
		Kata      string
		Kubespray []struct{ Version, OldestKubernetes, DefaultKubernetes string }
	}
	asJSON, _ := kud(t, 0, "kud", "version", "-o", "json")
	require.NoError(t, json.Unmarshal([]byte(asJSON), &versions))
	require.Equal(t, 1, versions.Format)
	require.NotEmpty(t, versions.Kubespray)
	text, _ := kud(t, 0, "kud", "version")
	require.Regexp(t, `Kata Containers \d+\.\d+\.\d+\n`, text)
	require.Contains(t, text, versions.Kata+"\n")
	require.Contains(t, text, versions.Kubespray[0].Version+" (default)")
	manual, err := os.ReadFile("../../docs/reference/versions.md")
	require.NoError(t, err)
	for _, release := range versions.Kubespray {
		line := fmt.Sprintf(`%s .*%s to %s`, release.Version, release.OldestKubernetes, release.DefaultKubernetes)
		require.Regexp(t, line, text)
		require.Regexp(t, line, string(manual))
	}
}
