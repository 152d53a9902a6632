package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const hetzner = "cloud: {name: hetzner, external: true}\n"

func TestACloudNeedsOnlyItsToken(t *testing.T) {
	newRoot(t)
	file := clusterFile(t, inlineHost+hetzner)
	t.Setenv("HCLOUD_TOKEN", "")
	require.Equal(t, []string{"cluster.yaml:4 cloud-credentials"}, planOfFile(t, 2, "-f", file).errors())
	_, said := kud(t, 2, "kud", "apply", "-f", file)
	require.Contains(t, said, "needs HCLOUD_TOKEN")

	t.Setenv("HCLOUD_TOKEN", "hush-hush")
	require.Regexp(t, "cloud-setup preconfigure kubespray kubeconfig cloud-controller health csi kata", planOf(t, 0, "-f", file).stepNames())
	p := planOfFile(t, 0, "-f", file)
	require.Equal(t, "external from kud", p.variable("cloud_provider"))
	require.Equal(t, "manual from kud", p.variable("external_cloud_provider"))
	require.Empty(t, p.Findings)
	stdout, _ := kud(t, 0, "kud", "plan", "-f", file, "-o", "json")
	require.NotContains(t, stdout, "hush-hush")
}

func TestANameAloneInstallsNothing(t *testing.T) {
	newRoot(t)
	file := clusterFile(t, inlineHost+"cloud: {name: aws}\n")
	require.NotContains(t, planOf(t, 0, "-f", file).stepNames(), "cloud")
	require.Empty(t, planOfFile(t, 0, "-f", file).variable("cloud_provider"))
}

func TestOwnStorageStandsInForTheDriver(t *testing.T) {
	newRoot(t)
	file := clusterFile(t, inlineHost+"cloud: {name: custom, external: true, storage: own, controller: {manifest: ccm.yaml}}\n")
	write(t, filepath.Join(filepath.Dir(file), "ccm.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	require.Contains(t, planOf(t, 0, "-f", file).stepNames(), "cloud-controller health kata")
}

func TestCloudRefusals(t *testing.T) {
	newRoot(t)
	t.Setenv("HCLOUD_TOKEN", "hush-hush")
	t.Setenv("DIGITALOCEAN_TOKEN", "hush-hush")
	const own = "controller: {chart: 'oci://example.com/ccm', version: 1.0.0, values: {odd-key: 1}}"
	for _, c := range [][2]string{
		{"cloud: {name: external}", "it says where the cluster runs, and cloud.external whether"},
		{"cloud: {name: hetzer}", "Did you mean hetzner?"},
		{"cloud: {external: true}", "nothing says of which cloud"},
		{"cloud: {name: custom, external: true, " + own + "}", "cloud.storage: own"},
		{"cloud: {name: custom, " + own + "}", "Add external: true"},
		{"cloud: {name: hetzner, external: true, storage: own, csi: {version: 1.0.0}}", "cannot be combined"},
		{"cloud: {name: hetzner, external: true, credentials: [{name: HCLOUD_TOKN, value: x}]}", "Did you mean HCLOUD_TOKEN?"},
		{"cloud: {name: hetzner, external: true, credentials: [{name: HCLOUD_TOKEN}]}", "neither value nor file"},
		{"cloud: {name: hetzner, external: true, secrets: [{name: A b, key: k, value: x}]}", "no namespace, name and key"},
		{"cloud: {name: hetzner, external: true, secrets: [{name: a, key: k, file: gone}]}", "no such file"},
		{"cloud: {name: hetzner, external: true, csi: {valuesFile: gone}}", "cloud.csi: cannot read its values"},
		{"cloud: {name: hetzner, external: true, csi: {patchFile: gone}}", "no such file"},
		{"cloud: {name: digitalocean, external: true, csi: {values: {a: b}}}", "patchFile"},
		{hetzner + "kubespray: {vars: {external_cloud_provider: hcloud}}", "cloud.external needs manual"},
	} {
		require.Contains(t, planOf(t, 2, "-f", clusterFile(t, inlineHost+c[0]+"\n")).said(), c[1])
	}
}
