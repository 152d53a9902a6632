//go:build lab

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

// emulatedNode is the worker with a kernel of its own. The control plane stays on node1, which is fast.
const emulatedNode = "node2"

func newEmulatedStory(t *testing.T) *job {
	return newStory(t, lab.Options{Nodes: 1, Emulated: true}, "KUD_HEALTH_TIMEOUT=15m", "KUD_KATA_TIMEOUT=30m", "KUD_TEST_TIMEOUT=40m")
}

// meetRealFaults leaves swap on, for kubespray to meet.
func meetRealFaults(t *testing.T, j *job) {
	require.Equal(t, "cgroup2fs", j.on(t, emulatedNode, "stat -fc %T /sys/fs/cgroup"))
	require.Empty(t, j.check(0))

	j.on(t, emulatedNode, `date -s '+10 minutes'
		fallocate -l 64M /swapfile; chmod 600 /swapfile; mkswap -q /swapfile; echo '/swapfile none swap sw 0 0' >>/etc/fstab; swapon -a
		ufw allow 22/tcp; ufw --force enable
		mv /usr/lib/modules/$(uname -r) /usr/lib/modules/upgraded`)
	require.ElementsMatch(t, []string{
		"error node2 clock", "warning node2 swap", "warning node2 firewall", "error node1 reach", "warning node2 modules",
	}, j.check(2))
	j.kud(2, "check", "--name", "lab", "--kata").requireSaid("node1: there is no /dev/kvm", "node1, node2: the kernel lacks vhost_vsock and vhost_net")

	j.on(t, emulatedNode, "date -s '-10 minutes'; mv /usr/lib/modules/upgraded /usr/lib/modules/$(uname -r); ufw disable; systemctl start firewalld")
	require.ElementsMatch(t, []string{"warning node2 swap", "warning node2 firewall", "error node1 reach"}, j.check(2))
	j.on(t, emulatedNode, "systemctl stop firewalld")
}

// requireDriver reads it from the kubelet, and from where a running container is.
func requireDriver(t *testing.T, j *job, driver, cgroup string) {
	require.Contains(t, j.kubectl(t, "get --raw /api/v1/nodes/"+emulatedNode+"/proxy/configz"), `"cgroupDriver":"`+driver+`"`)
	require.Regexp(t, "^0::"+cgroup, j.on(t, emulatedNode, "cat /proc/$(pidof kube-proxy)/cgroup"))
}

func reboot(t *testing.T, j *job) {
	const bootID = "get node " + emulatedNode + " -o jsonpath={.status.nodeInfo.bootID}"
	before := j.kubectl(t, bootID)
	j.on(t, emulatedNode, "systemd-run --on-active=1 systemctl reboot")
	require.Eventually(t, func() bool { return j.kubectl(t, bootID) != before }, 20*time.Minute, 5*time.Second)
	j.kubectl(t, "wait node/"+emulatedNode+" --for condition=Ready --timeout 10m")
	require.Empty(t, j.on(t, emulatedNode, "swapon --show"))
}

// TestEmulatedNode has the systemd driver, and TestRealKata has cgroupfs. With KATA_ARTIFACTS, this one installs Kata through the chart's jobs.
func TestEmulatedNode(t *testing.T) {
	j := newEmulatedStory(t)
	kata, withKata := describeRealKata(j, "deploymentMode: job")
	file := j.describe("inventory: hosts.ini\nkubernetes: {cgroupDriver: systemd}\n" + kata)

	chapters{
		{"node checks", func(t *testing.T) { meetRealFaults(t, j) }},
		{"install", func(t *testing.T) {
			j.kud(0, "apply", "-f", file).requireSaid("pods on different nodes reach each other")
			requireDriver(t, j, "systemd", "/kubepods.slice/")
		}},
		{"reboot", func(t *testing.T) {
			reboot(t, j)
			j.kud(0, "apply", "-f", file, "--only", "health").requireSaid("pods on different nodes reach each other")
			require.Empty(t, j.apply("-f", file, "--yes=false").worked())
		}},
		{"Kata from jobs", func(t *testing.T) {
			if !withKata {
				t.Skip(needsKata)
			}
			require.Empty(t, j.kubectl(t, "-n kube-system get daemonset kata-deploy --ignore-not-found"))
			j.kubectl(t, "label node "+emulatedNode+" katacontainers.io/kata-runtime-")
			j.kud(0, "apply", "-f", file).requireSaid("the chart's jobs have missed the node " + emulatedNode)
			proveKata(t, j, file)
			keepBestEffortPod(t, j)
		}},
	}.tell(j)
}
