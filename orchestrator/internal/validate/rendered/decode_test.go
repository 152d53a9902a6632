package rendered

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/render"
)

func TestDecode(t *testing.T) {
	const kubeadm, proxy = "apiVersion: kubeadm.k8s.io/v1beta4\n", "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n"
	for _, c := range []struct{ path, content, reason string }{
		{"a.yaml", kubeadm + "kind: InitConfiguration\n---\n" + proxy + "mode: ipvs\n", ""},
		{"a.yaml", kubeadm + "kind: InitConfiguration\n---\n" + proxy + "Mode: ipvs\n", `KubeProxyConfiguration has an unknown field "Mode"`},
		{"a.yaml", kubeadm + "kind: ClusterConfiguration\napiServer: {certSANs: [1]}\n", "ClusterConfiguration takes no number for apiServer.certSANs"},
		{"a.yaml", proxy + "configSyncPeriod: soon\n", "KubeProxyConfiguration has a value that Kubernetes cannot read"},
		{"", "apiVersion: apps/v1\nkind: Deployment\nspec: {replicas: two}\n", "Deployment takes no string for spec.replicas"},
		{"etcd0+strategic.yaml", "apiVersion: v1\nkind: Pod\nspec: {$patch: replace}\n", ""},
		{"a.yaml", proxy + "oomScoreAdj: kud-placeholder\nwinkernel: 1\n", "takes no number for winkernel"},
		{"values.yml", "kind: [a, chart]\n", ""},
		{"values.yml", "a: 1\nb: secret: 2\n", "it is no valid YAML at line 2"},
		{"a.toml", "a = 1\nb = secret\n", "it is no valid TOML at line 2"},
		{"a.conflist", "{", "it is no valid JSON"},
		{"a.env", "{", ""},
	} {
		reason := Decode([]render.File{{Path: c.path, Content: c.content}})[0].Reason
		require.Equal(t, c.reason == "", reason == "", reason)
		require.Contains(t, reason, c.reason)
		require.NotContains(t, reason, "secret")
	}
}
