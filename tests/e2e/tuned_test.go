//go:build lab

package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

// describeNode prints "NAME<tab>STATE" for each file, unit and image. Keys and tokens are new in every cluster, so they are blanked.
const describeNode = `
find /usr/local/bin /opt/cni /etc/kubernetes /etc/containerd /etc/systemd/system /etc/cni /etc/sysctl.d /etc/modules-load.d /etc/ssl/etcd \
	/etc/nerdctl /etc/nginx /etc/etcd.env /etc/crictl.yaml /etc/hosts /etc/sysctl.conf /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env 2>/dev/null |
while read -r path; do
	case $path in
	*.key | *.crt | *.pem | *.pub | *.csr | *.srl) content= ;;
	/usr/local/bin/* | /opt/cni/*) content=$(sha256sum 2>/dev/null <"$path" || true) ;;
	*) content=$(sed -E '/-data:|[tT]oken:|certificateKey:|sha256:/d' "$path" 2>/dev/null | sha256sum) ;;
	esac
	printf '%s\t%s %s\n' "$path" "$(stat -c '%A %U:%G %N' "$path")" "$content"
done
systemctl list-unit-files --no-legend --state enabled | awk '{ print "enabled " $1 "\tyes" }'
for unit in kubelet containerd etcd; do printf 'active %s\t%s\n' $unit "$(systemctl is-active $unit || true)"; done
if etcd=$(pidof etcd); then tr '\0' '\n' <"/proc/$etcd/environ" | sed -n 's/^\(ETCD[A-Z_]*\)=/etcd runs with \1\t/p'; fi
crictl images | awk 'NR > 1 { print "image " $1 ":" $2 "\t" $3 }'
printf 'name\t%s %s\n' "$(uname -n)" "$(cat /etc/hostname)"
dpkg-query -W -f 'package ${Package}\t${Version}\n'
`

// describeObjects does the same for the objects. Their state is what kubectl apply was given, if anything.
const describeObjects = `get -A nodes,deployments,daemonsets,services,configmaps,serviceaccounts,clusterroles,clusterrolebindings,priorityclasses ` +
	`-o jsonpath='{range .items[*]}{.kind} {.metadata.namespace}/{.metadata.name}{"\t"}` +
	`{.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration}{"\n"}{end}'`

var explainedDifferences = map[string]string{
	`^server \S+ /etc/kubernetes/kubeadm-images.yaml$`:                         "the download role writes it only to ask kubeadm for the images' names",
	`^worker \S+ image .*/kube-(apiserver|controller-manager|scheduler):v\S+$`: "plain kubespray pulls the control plane's images on workers too",
	`^server \S+ etcd runs with ETCD_INITIAL_CLUSTER_STATE$`:                   "a new member is not restarted, and only one without data reads this",
}

// growth is a cluster's number of control-plane hosts, and the number of its nodes after each apply.
type growth struct {
	servers int
	nodes   []int
}

// build describes the cluster after each apply.
func (g growth) build(t *testing.T, plain bool) map[string]string {
	j := boot(t, realKubespray(t), lab.Options{Nodes: slices.Max(g.nodes)}).newJob(t, "KUD_KATA=false", "KUD_PLAIN="+strconv.FormatBool(plain))
	found := map[string]string{}
	for _, count := range g.nodes {
		j.setHosts(g.servers, j.Nodes[:count]...)
		var withMitogen bool
		r, seen := j.follow(func(_ *run, e event) {
			if strings.HasSuffix(e.Message, "Containerd | restart containerd") {
				withMitogen = strings.Contains(j.on(t, j.Nodes[count-1].Name, "ps -eo args"), "(mitogen:")
			}
		}, "--name", "lab")
		r.requireExit(0)
		require.Equal(t, !plain, withMitogen, "whether Mitogen's Python ran on the node")
		require.Equal(t, plain, seen.ranTask("download : "))
		for i, node := range j.Nodes[:count] {
			role := "worker"
			if i < g.servers {
				role = "server"
				starts := j.on(t, node.Name, "journalctl --unit etcd --quiet --grep '^Started etcd' | wc -l")
				require.Equal(t, !plain, starts == "1", "etcd has started %s times on %s", starts, node.Name)
			}
			for line := range strings.Lines(backupSuffix.ReplaceAllString(j.on(t, node.Name, describeNode), ".backup")) {
				name, state, _ := strings.Cut(strings.TrimSpace(line), "\t")
				found[fmt.Sprintf("%s %s/%d %s", role, node.Name, count, name)] = state
			}
		}
		for line := range strings.Lines(j.kubectl(t, describeObjects)) {
			// The health check's namespace has a random name, and is on its way out.
			if name, applied, _ := strings.Cut(strings.TrimSpace(line), "\t"); name != "" && !strings.Contains(name, " kud-health-") {
				found[fmt.Sprintf("cluster/%d %s", count, name)] = "exists " + applied
			}
		}
	}
	return found
}

var backupSuffix = regexp.MustCompile(`\.\d+\.\d{4}-\d\d-\d\d@[\d:]+~`)

func (all events) ranTask(prefix string) bool {
	return slices.ContainsFunc(all, func(e event) bool { return e.Kind == "task" && strings.HasPrefix(e.Message, prefix) })
}

func TestTunedClusterIsTheSame(t *testing.T) {
	t.Run("two nodes", func(t *testing.T) { compareWithPlain(t, growth{servers: 1, nodes: []int{2}}) })
	t.Run("three control-plane hosts and a new worker", func(t *testing.T) { compareWithPlain(t, growth{servers: 3, nodes: []int{3, 4}}) })
}

func compareWithPlain(t *testing.T, g growth) {
	tuned, plain := g.build(t, false), g.build(t, true)
	require.Contains(t, plain, fmt.Sprintf("server node1/%d /etc/kubernetes/manifests/kube-apiserver.yaml", g.nodes[0]))
	require.Contains(t, plain, fmt.Sprintf("server node1/%d etcd runs with ETCD_DATA_DIR", g.nodes[0]))
	require.Contains(t, plain[fmt.Sprintf("cluster/%d Deployment kube-system/coredns", g.nodes[0])], "readinessProbe")

	all := maps.Clone(plain)
	maps.Copy(all, tuned)
	t.Logf("compared %d files, units, images, packages and objects", len(all))
next:
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for pattern, reason := range explainedDifferences {
			if plain[name] != tuned[name] && regexp.MustCompile(pattern).MatchString(name) {
				t.Logf("%s differs: %s", name, reason)
				continue next
			}
		}
		assert.Equal(t, plain[name], tuned[name], name)
	}
}

func TestStagingFaults(t *testing.T) {
	s := boot(t, realKubespray(t), lab.Options{})
	failWith := func(t *testing.T, variables string, said ...string) events {
		r, seen := s.newJob(t, "KUD_KATA=false").follow(func(*run, event) {}, "--name", "lab", "-e", variables)
		r.requireExit(1).requireSaid(said...)
		return seen
	}
	t.Run("a missing file", func(t *testing.T) {
		seen := failWith(t, "kubelet_download_url=http://10.77.0.1:8080/absent", "/absent: HTTP Error 404", "The mirror or registry lacks the file")
		require.False(t, seen.ranTask("bootstrap_os : "))
	})
	t.Run("a wrong checksum", func(t *testing.T) {
		failWith(t, "runc_binary_checksum=sha256:"+strings.Repeat("0", 64), "runc", "The mirror holds another file")
	})
	t.Run("a missing image", func(t *testing.T) {
		seen := failWith(t, "coredns_image_tag=absent", "coredns:absent", "The mirror or registry lacks the file")
		require.False(t, seen.ranTask("download : "))
		require.False(t, seen.ranTask("kubernetes/control-plane : "))
	})
	t.Run("helm for a role that installs a chart", func(t *testing.T) {
		failWith(t, `{"kubelet_rotate_server_certificates": true, "helm_download_url": "http://10.77.0.1:8080/no-helm"}`, "/no-helm: HTTP Error 404")
	})
	t.Run("a fault that kubespray may not meet", func(t *testing.T) {
		j := s.newJob(t, "KUD_KATA=false")
		s.on(t, "node2", `printf '#!/bin/sh\nexit 1\n' >/usr/local/bin/tar; chmod +x /usr/local/bin/tar`)
		r, _ := j.follow(func(r *run, e event) {
			if strings.Contains(e.Message, "runc : Download_file | ") {
				_ = r.Process.Kill()
			}
		}, "--name", "lab")
		r.requireExit(-1).requireSaid("kubespray downloads for itself, which is slower: node2")
	})
}
