//go:build lab

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

// TestRightFromBirth installs once, with all that is painful to add later.
func TestRightFromBirth(t *testing.T) {
	j := boot(t, realKubespray(t), lab.Options{}).newJob(t, "KUD_HEALTH_TIMEOUT=3m", "KUD_ADDON_TIMEOUT=3m")
	disk, err := j.AttachDisk(t.Context(), "node1", "etcd", 1<<30)
	require.NoError(t, err)
	j.write(j.path("objects", "first.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: first}, data: {since: birth}}\n")
	// A template, so that Ansible does the merging.
	j.write(j.path("group_vars", "k8s_cluster.yml"), `kubelet_feature_gates: ["{{ 'ContainerStopSignals' }}=false", HPAScaleToZero=true]`+"\n")
	j.write(j.path("group_vars", "all", "own.yml"), "dns_extra_tolerations: [{key: \"{{ 'own' }}\", operator: Exists}]\n")
	j.writeTerraform(j.terraformOutput(t, j.Nodes[1]))
	require.NoError(t, os.Remove(j.path("hosts.ini")))
	cloud := j.labCloud()
	const volume = "etcd: {volume: {device: DEVICE}}\n"
	describe := func(more string) string {
		return j.describe("terraform: output.json\nmanifests: [objects]\n" + cloud + "\n" + strings.ReplaceAll(more, "DEVICE", disk.Device))
	}
	file := describe(volume + "kubernetes: {featureGates: {HPAScaleToZero: true}, kubelet: {featureGates: {ContainerStopSignals: true}}}")

	r, seen := j.follow(func(*run, event) {}, "-f", file)
	r.requireExit(0).requireSaid(
		"node1: formatted "+disk.Device, "kube-apiserver runs with HPAScaleToZero=true,MutatingAdmissionPolicy=true",
		"kube-controller-manager runs with HPAScaleToZero=true", "kube-scheduler runs with HPAScaleToZero=true",
		"kube-proxy runs with HPAScaleToZero=true", "kubelet runs with ContainerStopSignals=true,HPAScaleToZero=true",
	)
	require.NotRegexp(t, "restarted kube-|restarting kube-", r.stdout.String())
	j.requireLabCloud(seen)
	j.requireNowhere(labCloudToken)
	require.Subset(t, strings.Fields(j.kubectl(t, "-n kube-system get deployment coredns -o 'jsonpath={..tolerations[*].key}'")), []string{"own", cloudTaint})
	// The first container of each, even if kubespray has since replaced it.
	for _, component := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		require.Contains(t, j.on(t, "node1", "crictl inspect $(crictl ps -aq --name "+component+" | tail -n 1)"), "--feature-gates=HPAScaleToZero=true")
	}
	require.Empty(t, j.apply("-f", file).worked())

	onVolume := func() {
		t.Helper()
		require.Equal(t, disk.Device, j.on(t, "node1", "findmnt -no SOURCE -T $(readlink /proc/$(pidof etcd)/fd/* | grep /member/snap/db)"))
		require.Equal(t, "birth", j.kubectl(t, "get configmap first -o 'jsonpath={.data.since}'"))
	}
	onVolume()
	require.NoError(t, j.PowerOff(t.Context(), j.Nodes[0]))
	require.NoError(t, j.PowerOn(t.Context(), j.Nodes[0]))
	j.awaitAPI(t, "node1")
	onVolume()

	// Without its disk, etcd stays down.
	j.on(t, "node1", "systemctl stop lab-link-disks var-lib-etcddisk.mount; rm -r /dev/disk; ! systemctl start etcd; test ! -e /var/lib/etcddisk/etcd")
	j.on(t, "node1", "systemctl start lab-link-disks; systemctl start etcd")
	j.awaitAPI(t, "node1")
	j.kud(2, "apply", "-f", describe("")).requireSaid("etcd has its data in /var/lib/etcddisk/etcd, and would start again on /var/lib/etcd")

	j.write(j.path("group_vars", "k8s_cluster.yml"), "{}\n")
	// node1 answers the look after the first restart only once its kube-proxy has lost the gate again.
	var held bool
	r, _ = j.follow(func(_ *run, e event) {
		if e.Kind == "note" && e.Message == "restarting kube-proxy" {
			held = true
			j.on(t, "node1", "kill -STOP $(pidof sshd sshd-session)")
		} else if e.Kind == "play" && held {
			held = false
			defer j.on(t, "node1", "kill -CONT $(pidof sshd sshd-session)")
			j.startProxyWithout(t, "MemoryQoS")
		}
	}, "-f", describe(volume+"kubernetes: {featureGates: {MemoryQoS: true}}"))
	r.requireExit(0).requireSaid("node1: restarted kubelet, kube-apiserver, kube-controller-manager, kube-scheduler",
		"restarting kube-proxy again", "kube-proxy runs with MemoryQoS=true")
	for _, path := range []string{"/metrics", "/api/v1/nodes/node2/proxy/metrics"} {
		shown := j.kubectl(t, "get --raw "+path+" | grep -E 'feature_enabled.*(MemoryQoS|HPAScaleToZero)'")
		require.Regexp(t, `HPAScaleToZero.* 0\n.*MemoryQoS.* 1`, shown)
	}
}

// startProxyWithout leaves kube-proxy as a kubelet's cached ConfigMap does: with the gate in its configuration, but not in effect.
func (s *site) startProxyWithout(t *testing.T, gate string) {
	set := func(value string) {
		s.kubectl(t, "-n kube-system get configmap kube-proxy -o yaml | sed 's/^\\( *"+gate+":\\) .*/\\1 "+value+"/' | kubectl replace -f -")
	}
	set("false")
	eventually(t, "kube-proxy without "+gate, func() bool {
		s.kubectl(t, "-n kube-system delete pod -l k8s-app=kube-proxy")
		shown := s.on(t, "node1", "curl -s --noproxy '*' --retry 20 --retry-delay 1 --retry-connrefused 127.0.0.1:10249/metrics | grep 'feature_enabled.*"+gate+"' || true")
		return strings.HasSuffix(shown, " 0")
	})
	set("true")
}

func (s *site) awaitAPI(t *testing.T, node string) {
	t.Helper()
	eventually(t, "the API server", func() bool {
		return s.NodeCommand(t.Context(), node, "kubectl", "--kubeconfig", "/etc/kubernetes/admin.conf", "get", "--raw", "/readyz").Run() == nil
	})
}
