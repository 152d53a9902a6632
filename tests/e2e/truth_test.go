//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// testBrokenPartsShow breaks one part of a healthy cluster at a time. Neither status nor apply may pass it over.
func testBrokenPartsShow(t *testing.T, s *site) {
	j := s.newJob(t, "KUD_KATA=false", "KUD_YES=")
	j.kud(0, "adopt", "--name", "lab")
	j.apply("--name", "lab", "--addons", "web")
	requireFault := func(said string) {
		t.Helper()
		eventually(t, "the status to say "+said, func() bool {
			status := j.kud(0, "status", "--name", "lab", "-o", "json").stdout.String()
			return strings.Contains(status, `"health": "not-ready"`) && strings.Contains(status, said)
		})
	}
	impatient := []string{"apply", "--name", "lab", "--health-timeout", "5s"}

	s.on(t, "node1", "mv /etc/kubernetes/manifests/kube-scheduler.yaml /tmp")
	requireFault("kube-scheduler has no pod on node1")
	j.kud(1, impatient...).requireSaid("kube-scheduler has no pod on node1")
	// With it, kube-proxy.
	s.kubectl(t, "-n kube-system delete daemonset kube-proxy")
	j.apply("--name", "lab", "--yes", "--only", "control-plane")
	eventually(t, "the scheduler and kube-proxy", func() bool {
		return len(strings.Fields(s.on(t, "node1", "pidof kube-scheduler kube-proxy || true"))) == 2
	})
	j.apply("--name", "lab")

	const selector = `-n kube-system patch daemonset kube-proxy -p '{"spec": {"template": {"spec": {"nodeSelector": {"nowhere": %s}}}}}'`
	s.kubectl(t, fmt.Sprintf(selector, `"yes"`))
	requireFault("kube-proxy has no pod on node")
	j.kud(1, impatient...).requireSaid("kube-proxy has no pod on node")
	s.kubectl(t, fmt.Sprintf(selector, "null"))
	j.apply("--name", "lab")

	corefile := func(edit string) {
		s.kubectl(t, "-n kube-system get configmap coredns -o yaml | sed '"+edit+"' | kubectl replace -f -; "+
			"kubectl -n kube-system delete pods -l k8s-app=kube-dns --force; kubectl -n kube-system rollout status deployment coredns")
	}
	corefile("s/kubernetes lab /kubernetes elsewhere /; s/forward \\. /forward nothing.invalid /")
	requireFault("does not resolve kubernetes.default.svc.lab.")
	j.kud(1, impatient...).requireSaid("does not resolve")
	corefile("s/kubernetes elsewhere /kubernetes lab /; s/forward nothing.invalid /forward . /")

	s.kubectl(t, "-n web set image deployment/web web=10.77.0.1:5000/absent:1")
	requireFault("ImagePull")
	require.Contains(t, j.apply("--name", "lab").worked(), "addon/web")
	require.NotContains(t, s.kubectl(t, "-n web get deployment web -o jsonpath={.spec.template..image}"), "absent")
	j.kud(0, "status", "--name", "lab", "-o", "json").requireSaid(`"health": "ready"`)
}

// testTwoAdminsFiles has each admin keep lists and files that the other lacks.
func testTwoAdminsFiles(t *testing.T, s *site) {
	one := s.newForeign(t)
	defer one.pruneAll()
	first, second := s.newJob(t, quick), s.newJob(t, quick)
	const note = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {of: admins}}}\n---\n"
	present := func() string {
		return s.kubectl(t, "get configmaps -l of=admins -o 'jsonpath={.items[*].metadata.name}'")
	}
	first.write(filepath.Join(first.home, "notes.yaml"), fmt.Sprintf(note, "addon"))
	values := first.write(filepath.Join(first.home, "values.yaml"), "firstAdmin: wasHere\n")
	file := first.describe(fmt.Sprintf("inventory: hosts.ini\nkata: {valuesFile: %q}\naddons: [{name: notes, manifest: %q}]", values, filepath.Join(first.home, "notes.yaml")))
	first.apply("-f", file)
	require.NotContains(t, s.kubectl(t, "-n kube-system get secret kud-record -o jsonpath={.data.record} | base64 -d | gunzip"), first.home)

	require.NoError(t, os.Rename(values, values+".away"))
	manifests := second.write(filepath.Join(second.home, "site.yaml"), fmt.Sprintf(note+note, "one", "two"))
	require.Equal(t, []string{"manifests"}, second.apply("--name", "lab", "--manifests", manifests).worked())
	second.write(manifests, fmt.Sprintf(note, "one"))
	second.kud(0, "plan", "--name", "lab", "--prune").requireSaid("ConfigMap default/two")
	second.kud(0, "apply", "--name", "lab", "--prune", "--yes=false")
	require.Equal(t, "addon one", present())

	require.NoError(t, os.Rename(values+".away", values))
	require.Equal(t, []string{"prune"}, first.apply("-f", file, "--prune").worked())
	require.Equal(t, "addon one", present())

	prune := []string{"apply", "--name", "lab", "--manifests=", "--prune", "--yes=false"}
	second.atTerminal("no", prune...).requireExit(2).requireSaid("the set of manifests", "ConfigMap default/one")
	require.Equal(t, "addon one", present())
	second.atTerminal("yes", prune...).requireExit(0)
	require.Equal(t, "addon", present())
}

// testInterruptedRepair resumes with the command that kud prints.
func testInterruptedRepair(t *testing.T, s *site) {
	j := s.newJob(t, quick, "KUD_KATA=false", "KUD_YES=")
	j.kud(0, "adopt", "--name", "lab")
	j.apply("--name", "lab")
	s.on(t, "node2", "systemctl stop kubelet")
	r, _ := j.follow(func(r *run, e event) {
		if e.Kind == "play" && e.Step == "kubespray" {
			_ = r.Process.Signal(syscall.SIGKILL)
		}
	}, "--name", "lab")
	r.requireExit(-1)
	require.Contains(t, j.apply("--name", "lab").worked(), "kubespray")
	s.on(t, "node2", "systemctl is-active kubelet")
}
