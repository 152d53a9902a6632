//go:build lab

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// difference is one of the changes of `kud diff -o json`.
type difference struct {
	Kind, Host, Target, Cause, Diff string
	Restarts                        []string
}

type differences []difference

// diff requires an exit code of `kud diff`.
func (j *job) diff(code int, args ...string) differences {
	j.t.Helper()
	r := j.command(slices.Concat([]string{"diff", "-o", "json"}, args)...)
	r.Stdout = &r.stdout
	require.NoError(j.t, r.Start())
	r.requireExit(code)
	var result struct{ Changes differences }
	require.NoError(j.t, json.Unmarshal(r.stdout.Bytes(), &result))
	return result.Changes
}

// restarts lists them as COMPONENT@HOST, or a workload by its name alone.
func (all differences) restarts() (restarts []string) {
	for _, d := range all {
		for _, component := range d.Restarts {
			restarts = append(restarts, strings.TrimSuffix(component+"@"+d.Host, "@"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(restarts)))
}

// find requires exactly one change of a target on a host.
func (all differences) find(t *testing.T, host, target string) difference {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(all), func(d difference) bool { return d.Host != host || d.Target != target })
	require.Len(t, found, 1, "%s on %q among %+v", target, host, all)
	return found[0]
}

// instances holds what tells one start of each component from the next, under the names that restarts gives.
type instances map[string]string

func (s *site) instances(t *testing.T) instances {
	all := instances{}
	workloads := []string{"kube-proxy", "coredns", "kata-deploy", "web"}
	// The name of each process, and its program's.
	const script = `for pair in etcd containerd kubelet kube-apiserver kube-controller-manager kube-scheduler nginx-proxy:nginx \
		kube-proxy coredns; do echo "${pair%:*} $(pidof "${pair#*:}")"; done`
	for _, node := range s.Nodes {
		for line := range strings.Lines(s.on(t, node.Name, script)) {
			name, ids, _ := strings.Cut(strings.TrimSpace(line), " ")
			if !slices.Contains(workloads, name) {
				name += "@" + node.Name
			}
			all[name] += ids
		}
	}
	for line := range strings.Lines(s.kubectl(t, "get pods -A --no-headers -o custom-columns=:metadata.name,:status.containerStatuses[*].containerID")) {
		for _, name := range workloads {
			if strings.HasPrefix(line, name+"-") {
				all[name] += strings.Join(strings.Fields(line), " ")
			}
		}
	}
	return all
}

func (before instances) restarted(after instances) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] != after[name] {
			names = append(names, name)
		}
	}
	return names
}

// configuration returns the digest of each configuration file on each node, but for those that hold a token or a time.
func (s *site) configuration(t *testing.T) (digests []string) {
	const script = `find /etc/kubernetes /etc/containerd /etc/nginx /etc/etcd.env /etc/crictl.yaml /etc/systemd/system /etc/sysctl.d \
		-type f ! -name '*~' ! -name '*.old' ! -name kubeadm-client.conf ! -name kubeadm-controlplane.yaml ! -name kubeadm-images.yaml \
		-exec sha256sum {} + 2>/dev/null | sort -k 2`
	for _, node := range s.Nodes {
		for line := range strings.Lines(s.on(t, node.Name, script)) {
			digests = append(digests, node.Name+" "+strings.TrimSpace(line))
		}
	}
	return digests
}

// pollAPI has a node read from the API through its load balancer four times a second. stop returns the longest time without an answer.
func (s *site) pollAPI(t *testing.T, node string) (stop func() float64) {
	const poll = `while :; do (curl -sf -m 2 -o /dev/null --cacert /etc/kubernetes/ssl/ca.crt --cert /var/lib/kubelet/pki/kubelet-client-current.pem \
		https://localhost:6443/api/v1/nodes/%s && date +%%s.%%N >>/run/answers) & sleep 0.25; done`
	s.on(t, node, "cat >/run/poll <<'END'\n"+fmt.Sprintf(poll, node)+"\nEND\ndate +%s.%N >/run/answers; systemd-run --collect --unit poll bash /run/poll")
	return func() (longest float64) {
		var times []float64
		for _, line := range strings.Fields(s.on(t, node, "systemctl stop poll; cat /run/answers; date +%s.%N")) {
			at, err := strconv.ParseFloat(line, 64)
			require.NoError(t, err)
			times = append(times, at)
		}
		slices.Sort(times)
		for i := range times[1:] {
			longest = max(longest, times[i+1]-times[i])
		}
		t.Logf("%d answers of the API in %.0f s, at most %.2f s apart", len(times)-2, times[len(times)-1]-times[0], longest)
		return longest
	}
}
