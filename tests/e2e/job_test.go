//go:build lab

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

const fleetObjects = `---
{apiVersion: v1, kind: Namespace, metadata: {name: fleet, labels: {pod-security.kubernetes.io/enforce: restricted}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: fleet}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /var/lib/fleet}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}
`

// edgeFile logs in as the user whose sudo asks, and names a key that the pod does not have.
const edgeFile = `apiVersion: kud/v1
kind: Cluster
hosts: [{name: node2, address: "${EDGE_ADDRESS}", ip: "${EDGE_ADDRESS}", roles: [control-plane, etcd, worker], key: %q}]
ssh: {user: guarded, becomePassword: "${SUDO_PASSWORD}"}
api: {endpoint: "${EDGE_ADDRESS}"}
kata: {enabled: false}
addonsDir: ../../addons
addons: [web]
tests: {image: "${KUD_TEST_IMAGE}"}
`

// jobOfKUD has the form that KUD's users run.
const jobOfKUD = `apiVersion: batch/v1
kind: Job
metadata: {name: old}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      hostNetwork: true
      containers:
        - name: kud
          image: %s
          command: [/bin/sh, -c]
          args: ["cp -r /.ssh /root/; chmod -R 600 /root/.ssh; ./installer --cluster old --plugins web"]
          env:
            - {name: KUD_ADDONS_DIR, value: /opt/kud/multi-cluster/addons}
            - {name: KUD_TEST_IMAGE, value: %s}
            - {name: KUD_KATA, value: "false"}
          securityContext: {privileged: true}
          volumeMounts: [{name: clusters, mountPath: /opt/kud/multi-cluster}, {name: key, mountPath: /.ssh}]
      volumes:
        - {name: clusters, hostPath: {path: /opt/kud/multi-cluster}}
        - {name: key, secret: {secretName: ssh-key-secret}}
`

// feed gives kubectl on the first node its input.
func (s *site) feed(t *testing.T, args, input string) {
	t.Helper()
	cmd := s.NodeCommand(t.Context(), "node1", "sh", "-ec", "KUBECONFIG=/etc/kubernetes/admin.conf kubectl "+args)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// onItsOwn runs kubectl on a node that is a cluster by itself.
func (s *site) onItsOwn(t *testing.T, node, args string) string {
	t.Helper()
	return s.on(t, node, "KUBECONFIG=/etc/kubernetes/admin.conf kubectl "+args)
}

// jobRuns returns the events on the Job's volume, pod by pod.
func (s *site) jobRuns(t *testing.T) (runs []events) {
	for line := range strings.Lines(s.on(t, "node1", "cat /var/lib/fleet/edge/log/events.jsonl 2>/dev/null || true")) {
		var e event
		if json.Unmarshal([]byte(line), &e) != nil {
			continue // it is being written
		}
		if e.Kind == "step-started" && e.Step == "preflight" {
			runs = append(runs, nil)
		}
		if len(runs) > 0 {
			runs[len(runs)-1] = append(runs[len(runs)-1], e)
		}
	}
	return runs
}

// hasEnded reports whether a Job is complete, and requires that it has not failed.
func (s *site) hasEnded(t *testing.T, job string) bool {
	conditions := s.kubectl(t, "get "+job+" -o 'jsonpath={.status.conditions[*].type}'")
	require.NotContains(t, conditions, "Fail")
	return strings.Contains(conditions, "Complete")
}

func TestJob(t *testing.T) { testJob(t, standIn(t), "Install containerd and kubelet") }

func TestJobWithRealKubespray(t *testing.T) {
	testJob(t, realKubespray(t), "Configure | Ensure etcd is running")
}

// testJob makes node1 a cluster, whose Jobs install node2. The first pod is evicted in a task of kubespray.
func testJob(t *testing.T, kubespray, task string) {
	out, err := installToolchain(t, kubespray)
	require.NoError(t, err, "%s", out)
	s := boot(t, standIn(t), lab.Options{})
	j := s.newJob(t, "KUD_KATA=false", "KUD_YES=", "EDGE_ADDRESS="+s.Nodes[1].Address, "SUDO_PASSWORD="+s.SudoPassword())
	t.Cleanup(func() {
		if t.Failed() {
			out, _ := s.NodeCommand(context.Background(), "node1", "sh", "-c", `export KUBECONFIG=/etc/kubernetes/admin.conf
				kubectl get jobs,pods,pvc -A; kubectl get events -A | grep -v kube-system
				tail -n 50 /var/log/pods/fleet_*/*/*.log /var/log/pods/default_*/*/*.log /var/lib/fleet/edge/log/setup-*.log | cut -c 1-600`).CombinedOutput()
			t.Logf("%s", out)
		}
	})
	j.setHosts(1, s.Nodes[0])
	manager := j.command("apply", "--name", "lab")
	require.NoError(t, manager.Start())
	image := s.pushKudImage(t, kubespray)
	manager.requireExit(0)

	file := j.write(filepath.Join(j.root, "edge", "cluster.yaml"), fmt.Sprintf(edgeFile, s.SSHKey()))
	require.NoError(t, os.CopyFS(filepath.Join(j.root, "edge", "group_vars"), os.DirFS(j.path("group_vars"))))
	const job = "-n fleet job/kud-edge"
	await := func(t *testing.T, pods int, what string, matches func(event) bool) {
		eventually(t, what, func() bool {
			require.False(t, s.hasEnded(t, job))
			runs := s.jobRuns(t)
			return len(runs) == pods && slices.ContainsFunc(runs[pods-1], matches)
		})
	}
	var killed string

	chapters{
		{"evicted", func(t *testing.T) {
			objects := j.kud(0, "job", "-f", file, "--image", image, "--", "--tests").stdout.String()
			require.NotContains(t, objects, s.SudoPassword())
			s.on(t, "node1", "mkdir /var/lib/fleet")
			s.feed(t, "apply -f -", fleetObjects)
			s.feed(t, "-n fleet create secret generic kud --from-file=ssh-privatekey=/dev/stdin", j.read(s.SSHKey()))
			s.feed(t, "-n fleet create secret generic kud-env --from-env-file=/dev/stdin", "SUDO_PASSWORD="+s.SudoPassword())
			s.feed(t, "-n fleet apply --server-side --warnings-as-errors -f -", objects)

			await(t, 1, "the first pod to be in kubespray", func(e event) bool { return e.Kind == "task" && strings.Contains(e.Message, task) })
			pod := s.kubectl(t, "-n fleet get pods -o 'jsonpath={.items[0].metadata.name}'")
			s.feed(t, "create --raw /api/v1/namespaces/fleet/pods/"+pod+"/eviction -f -", `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+pod+`"}}`)
		}},
		{"killed", func(t *testing.T) {
			await(t, 2, "the second pod to be past kubespray", func(e event) bool { return e.Step == "health" })
			first := s.jobRuns(t)[0]
			require.Contains(t, first[len(first)-1].Message, "stopped by signal 15")
			require.Empty(t, s.kubectl(t, "get "+job+" -o 'jsonpath={.status.failed}'"), "an eviction is no failure")

			s.on(t, "node1", `export CONTAINER_RUNTIME_ENDPOINT=unix:///run/containerd/containerd.sock; crictl stop --timeout 0 $(crictl ps -q --name '^kud$')`)
			killed = s.on(t, "node2", "cat /run/kud.lock")
			require.Contains(t, killed, "kud@kud-edge-")
		}},
		{"resumed", func(t *testing.T) {
			await(t, 3, "the third pod to have the lock", func(e event) bool { return e.Kind == "planned" })
			expiry, _, _ := strings.Cut(killed, " ")
			s.on(t, "node2", `test "$(cut -d. -f1 /proc/uptime)" -lt `+expiry) // it has not waited for that lock to expire
			eventually(t, "the Job to end", func() bool { return s.hasEnded(t, job) })

			runs := s.jobRuns(t)
			require.Len(t, runs, 3)
			require.Contains(t, runs[1].worked(), "kubespray")
			require.NotContains(t, runs[1].worked(), "preconfigure")
			require.Equal(t, []string{"health", "addon/web"}, runs[2].worked())
			require.Contains(t, runs[2].steps("pass"), "test/web")
			require.Equal(t, "1", s.onItsOwn(t, "node2", "-n web get deployment web -o 'jsonpath={.status.readyReplicas}'"))
			require.Equal(t, "node/node2", s.onItsOwn(t, "node2", "get nodes -o name"))
		}},
		{"its kubeconfig from outside", func(t *testing.T) {
			j.kud(0, "test", "-f", file)
			require.Contains(t, j.kud(0, "kubeconfig", "-f", file).stdout.String(), "https://"+s.Nodes[1].Address+":6443")
		}},
		{"bad input ends the Job", func(t *testing.T) {
			s.kubectl(t, "-n fleet delete job,secret --cascade=foreground -l app.kubernetes.io/instance=kud-edge")
			s.feed(t, "-n fleet apply --server-side -f -", j.kud(0, "job", "-f", file, "--image", image, "--", "--addons", "unheard-of").stdout.String())
			s.kubectl(t, "wait "+job+" --for condition=Failed --timeout 2m")
			require.Equal(t, "PodFailurePolicy 1", s.kubectl(t, "get "+job+` -o 'jsonpath={.status.conditions[0].reason} {.status.failed}'`))
			require.Contains(t, s.kubectl(t, "logs "+job), "unheard-of")
		}},
		{"KUD's form", func(t *testing.T) {
			s.onItsOwn(t, "node2", "delete namespace web --wait=false")
			s.copyToNode(t, j.addons, "/opt/kud/multi-cluster/addons")
			s.copyToNode(t, j.path("group_vars"), "/opt/kud/multi-cluster/old/group_vars")
			s.on(t, "node1", fmt.Sprintf(`cd /opt/kud/multi-cluster/old; sed -i s/%s/%s/ group_vars/all/lab.yml
				printf '%%s\n' 'node2 ansible_ssh_host=%[2]s ip=%[2]s ansible_user=kud' [kube-master] node2 [kube-node] node2 [etcd] node2 >hosts.ini`, s.Nodes[0].Address, s.Nodes[1].Address))
			s.feed(t, "create secret generic ssh-key-secret --from-file=id_ed25519=/dev/stdin", j.read(s.SSHKey()))
			s.onItsOwn(t, "node2", "wait --for delete namespace/web --timeout 2m")
			s.feed(t, "apply -f -", fmt.Sprintf(jobOfKUD, image, s.on(t, "node1", "echo $KUD_TEST_IMAGE")))

			eventually(t, "the Job to end", func() bool { return s.hasEnded(t, "job/old") })
			require.Contains(t, s.kubectl(t, "logs job/old"), "installed the addons")
			require.Equal(t, "1", s.onItsOwn(t, "node2", "-n web get deployment web -o 'jsonpath={.status.readyReplicas}'"))
			s.on(t, "node1", "test -s /opt/kud/multi-cluster/old/artifacts/admin.conf")
		}},
	}.tell(j)
}
