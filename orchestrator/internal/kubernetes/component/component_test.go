package component

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// settled is the report of a host whose components run with these flags, and are to.
func settled(flags ...string) Report {
	report := Report{}
	for _, name := range ControlPlane {
		command, _ := json.Marshal(append([]string{name}, flags...))
		report["wanted/"+name] = []string{"spec:", "  containers:", "  - command: " + string(command)}
		report["present/"+name] = report["wanted/"+name]
		report["running/"+name] = strings.Split(strings.Join(append([]string{name}, flags...), "\n"), "\n")
	}
	return report
}

func TestControlPlaneDifferences(t *testing.T) {
	for want, adjust := range map[string]func(Report){
		"[]": func(Report) {},
		"[kube-apiserver on c1 (--a, --gone, --twice)]": func(r Report) {
			r["running/"+APIServer] = []string{APIServer, "--a=secret", "--gone=1", "--twice=1", "--long=x", "y", "--ref=10.0.0.1"}
		},
		"[kube-scheduler on c1 (/etc/kubernetes/kubescheduler-config.yaml)]": func(r Report) {
			r["changed/"+Scheduler] = []string{"/etc/kubernetes/kubescheduler-config.yaml"}
		},
		"[kube-scheduler on c1 (its manifest)]": func(r Report) {
			r["running/"+Scheduler], r["present/"+Scheduler] = nil, nil
		},
	} {
		report := settled("--a=1", "--twice=1", "--twice=2", "--long=x\ny", "--ref=$(POD_IP)")
		adjust(report)
		differences, err := CompareControlPlane("c1", report)
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprint(differences))
	}
	_, err := CompareControlPlane("c1", Report{"unknown/kubeadm": {"a bad key"}})
	require.EqualError(t, err, "c1: a bad key")
	_, err = CompareControlPlane("c1", Report{})
	require.ErrorContains(t, err, "no manifest")
}

func TestAnotherHostsCertificateForEtcdServesAsWell(t *testing.T) {
	own, first := settled("--etcd-certfile=/etc/ssl/node-c2.pem"), settled("--etcd-certfile=/etc/ssl/node-c1.pem")
	own["running/"+APIServer], own["present/"+APIServer] = first["running/"+APIServer], first["present/"+APIServer]
	differences, err := CompareControlPlane("c2", own)
	require.NoError(t, err)
	require.Empty(t, differences)

	own["running/"+APIServer] = []string{APIServer, "--etcd-certfile=/elsewhere/node-c1.pem"}
	differences, _ = CompareControlPlane("c2", own)
	require.Equal(t, "[kube-apiserver on c2 (--etcd-certfile)]", fmt.Sprint(differences))
}

func proxyDocuments(config, image string) []string {
	return []string{
		fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "kube-proxy"}, "data": {"config.conf": %q}}`, config), "---",
		fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "kube-proxy"}, "spec": {"template": {"spec": {"containers": [{"image": %q}]}}}}`, image),
	}
}

func TestProxyDifferences(t *testing.T) {
	const wanted = "mode: ipvs\nhostnameOverride: c1"
	for _, c := range []struct {
		mode                         ProxyMode
		stored, image, started, want string
	}{
		{ProxyRequired, wanted, "new", wanted, "[]"},
		{ProxyRequired, "{featureGates: {}, hostnameOverride: c2, mode: ipvs}", "new", "{featureGates: {}, hostnameOverride: c2, mode: ipvs}", "[]"},
		{ProxyRequired, "{mode: iptables, featureGates: {A: true}}", "old", "", "[kube-proxy (featureGates, mode, its image)]"},
		{ProxyRequired, wanted, "new", "mode: iptables", "[kube-proxy (config.conf, on w1)]"},
		{ProxyRequired, wanted, "", "", "[kube-proxy (its DaemonSet or ConfigMap is gone)]"},
		{ProxyOptional, "", "", "", "[]"},
		{ProxyRemoved, wanted, "new", wanted, "[kube-proxy (kube_proxy_remove)]"},
		{ProxyRemoved, wanted, "", "", "[]"},
	} {
		source := Report{"wanted/" + Proxy: proxyDocuments(wanted, "new"), "stored/" + Proxy: proxyDocuments(c.stored, c.image)}
		reports := map[string]Report{"w1": {"running/" + Proxy: {fmt.Sprintf("%x", sha256.Sum256([]byte(c.started)))}}}
		state, err := CompareProxy(c.mode, source, []string{"w1"}, reports)
		require.NoError(t, err)
		require.Equal(t, c.want, fmt.Sprint(state.Differences()), "%+v", c)
	}
	_, err := CompareProxy(ProxyRequired, Report{}, nil, nil)
	require.ErrorIs(t, err, ErrNoAPI)
}
