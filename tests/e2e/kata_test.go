//go:build lab

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func (s *site) removeKata(t *testing.T) {
	s.kubectl(t, "-n kube-system delete daemonset,serviceaccount,configmap,clusterrole,clusterrolebinding,runtimeclass -l app.kubernetes.io/managed-by=Helm --cascade=foreground")
	s.kubectl(t, "delete runtimeclass --all; kubectl -n kube-system delete secret -l owner=helm; kubectl label nodes --all katacontainers.io/kata-runtime-")
}

// otherKernel stands in for a VM: it has the proof's pods print another kernel's name.
const otherKernel = `
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: other-kernel}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector: {matchLabels: {kud/scratch: "true"}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  matchConditions: [{name: has-command, expression: 'has(object.spec.containers[0].command)'}]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: '[JSONPatch{op: "add", path: "/spec/containers/0/command", value: ["sh", "-c", "uname() { echo 0.0-guest; }; " + object.spec.containers[0].command[2]]}]'
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: other-kernel}
spec: {policyName: other-kernel}
`

func testKataProofCanPass(t *testing.T, s *site) {
	s.kubectl(t, "apply -f - <<'EOF'"+otherKernel+"EOF")
	j := s.newJob(t, quick)
	j.kud(0, "test", "--name", "lab").requireSaid("test/kata: pass")
	require.Regexp(t, "pod no-class has kernel 0.0-guest.*\npod no-class reaches kubernetes.default.svc\n", j.read(j.path("log", "test-kata.log")))

	// With the node's resolver, the pods know no Service.
	cutOff := strings.Replace(otherKernel, "'[", `'[JSONPatch{op: "add", path: "/spec/dnsPolicy", value: "Default"}, `, 1)
	s.kubectl(t, "apply -f - <<'EOF'"+cutOff+"EOF")
	j.kud(1, "test", "--name", "lab").requireSaid("pod kata-qemu cannot reach the Service kubernetes.default.svc")
}

// testInterruptedKata kills kud while Helm waits for a hook, which leaves the release pending.
func testInterruptedKata(t *testing.T, s *site) {
	s.removeKata(t)
	j := s.newJob(t, quick)
	slow := filepath.Join(j.home, "chart")
	require.NoError(t, os.CopyFS(slow, os.DirFS(repoPath(t, "tests/standin/kata-deploy"))))
	j.write(filepath.Join(slow, "templates", "hook.yaml"), `
apiVersion: v1
kind: Pod
metadata: {name: never-ends, annotations: {helm.sh/hook: pre-install}}
spec: {nodeSelector: {such: node}, containers: [{name: main, image: none}]}
`)
	r := j.command("apply", "--name", "lab", "--kata-chart", slow)
	require.NoError(t, r.Start())
	eventually(t, "a pending release", func() bool { return s.kubectl(t, "-n kube-system get secret -l status=pending-install -o name") != "" })
	require.NoError(t, r.Process.Kill())
	r.requireExit(-1)
	s.kubectl(t, "-n kube-system delete pod never-ends --ignore-not-found")

	values := j.write(filepath.Join(j.home, "values.yaml"), "nodeSelector: {kubernetes.io/hostname: node2}\n")
	j.kud(0, "apply", "--name", "lab", "--kata-shims", "qemu", "--kata-values", values).requireSaid("is ready on node2")
	require.Equal(t, "runtimeclass.node.k8s.io/kata-qemu", s.kubectl(t, "get runtimeclass -o name"))

	// A run with no state and no source keeps the release's chart and values.
	s.forgetRecord(t)
	s.newJob(t, quick, "KUD_KATA_CHART=", "KUD_KATA_VERSION=").kud(0, "apply", "--name", "lab").requireSaid("-standin is ready on node2")
}

// testUpstreamKataChart installs the real chart, up to the image that the lab cannot pull.
func testUpstreamKataChart(t *testing.T, s *site) {
	chart := os.Getenv("UPSTREAM_KATA_CHART")
	if chart == "" {
		t.Skip("set UPSTREAM_KATA_CHART to the folder or archive of the kata-deploy chart")
	}
	s.removeKata(t)
	t.Cleanup(func() { s.removeKata(t) })

	s.newJob(t, quick).kud(1, "--cluster", "lab", "--kata-chart", chart, "--kata-timeout", "20s").
		requireSaid("kata-deploy is not ready", "kata-containers/kata-deploy")

	s.newJob(t, quick, "KUD_KATA_CHART=", "KUD_KATA_VERSION=").kud(1, "apply", "--name", "lab", "--kata-timeout", "1s").requireSaid("kata-deploy is not ready")

	require.Equal(t, "kata-clh kata-qemu", s.kubectl(t, "get runtimeclass -o 'jsonpath={.items[*].handler}'"))
	env := func(name string) string {
		return s.kubectl(t, `-n kube-system get daemonset kata-deploy -o 'jsonpath={..env[?(@.name=="`+name+`")].value}'`)
	}
	require.Equal(t, "clh qemu", env("SHIMS_X86_64"))
	require.Equal(t, "qemu", env("DEFAULT_SHIM_X86_64"))
	require.Empty(t, env("EXPERIMENTAL_SETUP_SNAPSHOTTER"))
}
