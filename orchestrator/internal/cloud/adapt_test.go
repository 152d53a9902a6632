package cloud

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/kubernetes/manifest"
)

func adapted(t *testing.T, bootstrap bool, kind, spec string) string {
	objects, err := manifest.Parse("test", strings.NewReader("{apiVersion: apps/v1, kind: "+kind+", metadata: {name: a}, spec: "+spec+"}"))
	require.NoError(t, err)
	Setup{Addon: addon.Addon{Name: ControllerName}, Bootstrap: bootstrap}.Adapt(objects[0], Live{Stamp: "abc", APIPort: 8443})
	content, err := json.Marshal(objects[0].Content)
	require.NoError(t, err)
	return string(content)
}

func TestAControllerIsFreedFromWhatWaitsForIt(t *testing.T) {
	const bare = "{template: {spec: {tolerations: [{key: own}], containers: [{name: c}]}}}"
	freed := adapted(t, true, "Deployment", bare)
	for _, part := range []string{
		`"hostNetwork":true`, `"dnsPolicy":"Default"`, `{"key":"own"}`, Taint, `"nodeSelector":{"` + controlPlane, `"status.hostIP"`,
		`"value":"8443"`, `"maxSurge":0`,
	} {
		require.Contains(t, freed, part)
		require.Equal(t, part == `{"key":"own"}`, strings.Contains(adapted(t, false, "Deployment", bare), part), part)
	}
	require.Contains(t, adapted(t, false, "Deployment", bare), `"kud/credentials":"abc"`)
}

func TestOnlyAPodBesideAnAPIServerIsSentToItsHost(t *testing.T) {
	for _, c := range [][2]string{
		{"DaemonSet", "{template: {spec: {containers: [{name: c}]}}}"},
		{"Deployment", "{replicas: 2, template: {spec: {containers: [{name: c}]}}}"},
		{"Deployment", "{template: {spec: {nodeSelector: {pool: a}, containers: [{name: c}]}}}"},
		{"Deployment", "{template: {spec: {containers: [{name: c, env: [{name: KUBERNETES_SERVICE_HOST, value: own}]}]}}}"},
	} {
		freed := adapted(t, true, c[0], c[1])
		require.Contains(t, freed, Taint)
		require.NotContains(t, freed, "status.hostIP", c)
	}
}
