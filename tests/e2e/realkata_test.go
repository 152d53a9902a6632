//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const needsKata = "set KATA_ARTIFACTS to a folder with Kata's chart and images, as docs/lab.md describes"

// Beyond where the images are, these only make room for an emulated processor.
const emulatedKataValues = `image: {reference: %[1]s/kata-deploy}
job: {dispatcherImage: {reference: %[1]s/kata-deploy-job-dispatcher}}
nodeSelector: {kubernetes.io/hostname: %[2]s}
shims:
  qemu:
    dropIn: |
      [agent.kata]
      dial_timeout = 900
      [runtime]
      create_container_timeout = 300
      [hypervisor.qemu]
      default_memory = 512
`

// describeRealKata returns the key kata of a cluster.yaml. Without the folder, that turns Kata off.
func describeRealKata(j *job, moreValues string) (settings string, on bool) {
	j.env = append(j.env, "KUD_KATA_CHART=", "KUD_KATA_VERSION=", "KUD_KATA_PLAIN_HTTP=")
	folder := os.Getenv("KATA_ARTIFACTS")
	if folder == "" {
		return "kata: {enabled: false}", false
	}
	registry, err := j.PushLayouts(j.t.Context(), filepath.Join(folder, "images"))
	require.NoError(j.t, err)
	j.write(j.path("kata.yaml"), fmt.Sprintf(emulatedKataValues, registry, emulatedNode)+moreValues)
	// Of the node's one CPU, kubespray would reserve too much for a VM's overhead to fit.
	j.write(j.path("host_vars", emulatedNode+".yml"), "kubelet_config_extra_args: {runtimeRequestTimeout: 10m}\nsystem_cpu_reserved: 100m\n")
	return fmt.Sprintf("kata: {chart: %q, valuesFile: kata.yaml}", filepath.Join(folder, "chart")), true
}

// proveKata runs kata.sh, and looks on the node for the VM that its log speaks of.
func proveKata(t *testing.T, j *job, file string) {
	j.on(t, emulatedNode, `rm -f /run/vms; systemd-run --collect --unit watch-vms sh -c 'while sleep 15; do ls /run/vc/vm >>/run/vms; done'`)
	j.kud(0, "test", "-f", file).requireSaid("test/kata: pass")
	require.Equal(t, "2", j.on(t, emulatedNode, "systemctl stop watch-vms; sort -u /run/vms | wc -l"))
	log := j.read(j.path("log", "test-kata.log"))
	t.Log(log)
	for _, pod := range []string{"kata-qemu", "no-class"} {
		require.Contains(t, log, "its node node2 has "+j.on(t, emulatedNode, "uname -r")+"\npod "+pod+" reaches kubernetes.default.svc\n")
	}
	j.requireNoWebhook(t)
}

// keepBestEffortPod takes away the pod of runc's that hides whether a BestEffort VM has the controllers that the kubelet wants.
func keepBestEffortPod(t *testing.T, j *job) {
	j.kubectl(t, "-n kube-system set resources daemonset kube-proxy --requests memory=10Mi")
	j.kubectl(t, "-n kube-system rollout status daemonset kube-proxy --timeout 10m")
	require.NotContains(t, j.kubectl(t, "get pods -A --field-selector spec.nodeName="+emulatedNode+",status.phase=Running -o jsonpath={..qosClass}"), "BestEffort")
	j.kubectl(t, `run best-effort --image $KUD_TEST_IMAGE --restart Never --overrides '{"spec": {"runtimeClassName": "kata-qemu"}}' -- sleep 9999`)
	j.kubectl(t, "wait pod/best-effort --for condition=Ready --timeout 10m")
	// The kubelet looks at a pod's cgroup whenever it syncs the pod.
	j.kubectl(t, "annotate pod best-effort synced=again")
	require.Equal(t, "alive", j.kubectl(t, "exec best-effort -- sh -c 'sleep 20; echo alive'"))
	require.NotContains(t, j.kubectl(t, "get events --field-selector involvedObject.name=best-effort"), "Killing")
	j.kubectl(t, "delete pod best-effort --grace-period 1")
}

func requireKataModules(t *testing.T, j *job) {
	require.Equal(t, "kvm_amd vhost_net vhost_vsock", j.on(t, emulatedNode, "grep -Eo '^(kvm_amd|vhost_net|vhost_vsock) ' /proc/modules | sort | xargs"))
}

// mendModules has one that will not load at first.
func mendModules(t *testing.T, j *job, file string) {
	j.on(t, emulatedNode, "modprobe --remove vhost_net; echo 'install vhost_net /bin/false' >/etc/modprobe.d/refuse.conf")
	j.kud(3, "diff", "-f", file).requireSaid("node2 does not keep vhost_net loaded for Kata")
	j.kud(0, "apply", "-f", file, "--yes=false").requireSaid("node2 cannot load vhost_net")
	require.Empty(t, j.apply("-f", file).worked())

	j.on(t, emulatedNode, "rm /etc/modprobe.d/refuse.conf")
	j.kud(0, "apply", "-f", file, "--only", "preconfigure")
	requireKataModules(t, j)
}

// TestRealKata starts VMs inside the emulated node, with the real chart, installer, shim and agent.
func TestRealKata(t *testing.T) {
	if os.Getenv("KATA_ARTIFACTS") == "" {
		t.Skip(needsKata)
	}
	j := newEmulatedStory(t)
	kata, _ := describeRealKata(j, "")
	file := j.describe("inventory: hosts.ini\n" + kata)

	chapters{
		{"install", func(t *testing.T) {
			j.kud(0, "apply", "-f", file).requireSaid("is ready on " + emulatedNode)
			requireDriver(t, j, "cgroupfs", "/kubepods/")
			requireKataModules(t, j)
		}},
		{"proof", func(t *testing.T) { proveKata(t, j, file) }},
		{"kubespray again", func(t *testing.T) {
			// Without the step kata after it, only containerd's drop-in can keep Kata.
			j.on(t, emulatedNode, "echo '# to be rewritten' >>/etc/containerd/config.toml")
			j.kud(0, "apply", "-f", file, "--only", "kubespray").requireSaid("Install Kubernetes apps")
			require.NotContains(t, j.on(t, emulatedNode, "cat /etc/containerd/config.toml"), "to be rewritten")
			proveKata(t, j, file)
		}},
		{"reboot", func(t *testing.T) {
			reboot(t, j)
			requireKataModules(t, j)
			j.kubectl(t, "-n kube-system rollout status daemonset kata-deploy --timeout 15m")
			proveKata(t, j, file)
		}},
		{"modules", func(t *testing.T) { mendModules(t, j, file) }},
		{"a BestEffort pod", func(t *testing.T) { keepBestEffortPod(t, j) }},
	}.tell(j)
}
