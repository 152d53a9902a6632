//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

// setting is a variable, and where the running component shows it.
type setting struct {
	variable, value string
	// hosts run the probe, whose output holds shows. Without the variable, it does not.
	hosts        []string
	probe, shows string
	// stays is set for those that are not taken out again.
	stays bool
}

func settingsToChange() []setting {
	servers, all := []string{"node1", "node2", "node3"}, []string{"node1", "node2", "node3", "node4"}
	const kubectl = "kubectl --kubeconfig /etc/kubernetes/admin.conf "
	flags := func(program string) string { return `tr '\0' ' ' </proc/$(pidof ` + program + `)/cmdline` }
	api, manager, etcd := flags("kube-apiserver"), flags("kube-controller-manager"), `tr '\0' ' ' </proc/$(pidof etcd)/environ`
	kubelets := "for n in 1 2 3 4; do " + kubectl + "get --raw /api/v1/nodes/node$n/proxy/configz | grep -o '%s' || true; done | xargs"
	kubelet := func(variable, value, key string) setting {
		shown := `"` + key + `":` + value
		return setting{variable, value, servers[:1], fmt.Sprintf(kubelets, shown), strings.TrimSpace(strings.Repeat(key+":"+value+" ", 4)), false}
	}
	proxy := "curl -s 127.0.0.1:$(ss -Hltnp | awk '/kube-proxy/ && $4 !~ /:10256$/ { sub(/.*:/, \"\", $4); print $4 }')/configz"
	return []setting{
		{"kubernetes_audit", "true", servers, "readlink /proc/$(pidof kube-apiserver)/fd/* | grep -v socket:", "kube-apiserver-audit.log", false},
		{"audit_log_maxage", "7", servers, api, "--audit-log-maxage=7", false},
		{"audit_log_maxsize", "50", servers, api, "--audit-log-maxsize=50", false},
		{"kube_oidc_auth", "true", servers, api, "--oidc-", false},
		{"kube_oidc_url", "https://10.77.0.1:8443", servers, api, "--oidc-issuer-url=https://10.77.0.1:8443", false},
		{"kube_oidc_client_id", "lab", servers, api, "--oidc-client-id=lab", false},
		{"kube_oidc_username_claim", "email", servers, api, "--oidc-username-claim=email", false},
		{"kube_apiserver_enable_admission_plugins", "[NodeRestriction, EventRateLimit]", servers, api, "EventRateLimit", true},
		{"kube_apiserver_admission_control_config_file", "true", servers, api, "--admission-control-config-file=", true},
		{"kube_apiserver_admission_event_rate_limits", "{all: {type: Server, qps: 123, burst: 500}}", servers,
			"cat /proc/$(pidof kube-apiserver)/root/etc/kubernetes/eventratelimit.yaml", "qps: 123", true},
		{"kube_apiserver_request_timeout", "2m0s", servers, api, "--request-timeout=2m0s", true},
		{"kube_controller_terminated_pod_gc_threshold", "777", servers, manager, "--terminated-pod-gc-threshold=777", false},
		{"kube_controller_node_monitor_grace_period", "55s", servers, manager, "--node-monitor-grace-period=55s", true},
		{"kube_scheduler_client_conn_extra_opts", "{burst: 321}", servers,
			kubectl + "--server https://127.0.0.1:10259 --insecure-skip-tls-verify get --raw /configz", `urst":321`, false},
		{"kube_kubeadm_scheduler_extra_args", "{v: '1'}", servers, flags("kube-scheduler"), "--v=1", true},
		{"etcd_quota_backend_bytes", "'3000000000'", servers, etcd, "ETCD_QUOTA_BACKEND_BYTES=3000000000", false},
		{"etcd_snapshot_count", "'20000'", servers, etcd, "ETCD_SNAPSHOT_COUNT=20000 ", true},
		{"etcd_metrics_port", "2381", servers, "curl -s 127.0.0.1:2381/metrics", "etcd_server_has_leader 1", true},
		kubelet("kubelet_max_pods", "90", "maxPods"),
		kubelet("kubelet_logfiles_max_nr", "7", "containerLogMaxFiles"),
		kubelet("kubelet_event_record_qps", "33", "eventRecordQPS"),
		{"kubelet_custom_flags", "[--housekeeping-interval=15s]", all, flags("kubelet"), "--housekeeping-interval=15s", true},
		{"kube_proxy_metrics_bind_address", "127.0.0.1:10349", all, "ss -Hltnp | grep kube-proxy", ":10349", false},
		{"kube_proxy_min_sync_period", "3s", all, proxy, `inSyncPeriod":"3s"`, true},
		{"containerd_metrics_address", "127.0.0.1:1338", all, "ss -Hltnp | grep containerd || true", ":1338", false},
		{"containerd_enable_unprivileged_ports", "true", all, "crictl info", `"enableUnprivilegedPorts": true`, true},
		{"dns_memory_limit", "333Mi", servers[:1],
			kubectl + "-n kube-system get pods -l k8s-app=kube-dns -o 'jsonpath={..limits.memory}'", "333Mi", false},
		{"coredns_rewrite_block", "rewrite name api.example.org kubernetes.default.svc.cluster.local", servers[:1],
			kubectl + "-n web exec deployment/web -- nslookup -type=a api.example.org. || true", "10.233.0.1", false},
		{"coredns_pod_disruption_budget", "true", servers[:1], kubectl + "-n kube-system get pdb", "coredns", true},
		{"etcd_metrics_service_labels", "{k8s-app: etcd}", servers[:1], kubectl + "-n kube-system get endpoints", "10.77.0.11:2381", true},
		{"node_labels", "{example.com/tier: gold}", servers[:1], kubectl + "get nodes -l example.com/tier=gold -o name | wc -l", "4", false},
	}
}

// reconfiguration is a job on one cluster, whose variables it changes.
type reconfiguration struct {
	*job
	file string
}

func (r reconfiguration) set(settings []setting, more string) {
	yaml := more
	for _, s := range settings {
		yaml += s.variable + ": " + s.value + "\n"
	}
	r.write(r.path("group_vars", "all", "own.yml"), yaml)
}

// change requires a smallest run that restarts what the diff names and nothing else, with the API at hand throughout.
func (r reconfiguration) change(t *testing.T) differences {
	r.kud(0, "plan", "-f", r.file).requireSaid("that read the changed variables")
	changes, before := r.diff(3, "-f", r.file), r.instances(t)
	r.kud(2, "apply", "-f", r.file, "--yes=false").requireSaid("variable ")
	require.Empty(t, before.restarted(r.instances(t)))

	stop := r.pollAPI(t, "node4")
	run, seen := r.follow(func(_ *run, e event) {
		if e.Kind == "note" && e.Step != "" {
			t.Log(e.Message)
		}
	}, "-f", r.file)
	outage := stop()
	run.requireExit(0)
	assert.LessOrEqual(t, outage, 2.0)
	for _, e := range seen {
		require.NotContains(t, e.Message, "Copy kubelet binary")
	}
	assert.Equal(t, changes.restarts(), before.restarted(r.instances(t)))
	require.Empty(t, r.diff(0, "-f", r.file))
	return changes
}

// requirePlainRunChangesNothing runs all of cluster.yml, with none of kud's optimizations.
func (r reconfiguration) requirePlainRunChangesNothing(t *testing.T) {
	before := r.configuration(t)
	r.kud(0, "apply", "-f", r.file, "--plain", "--only", "kubespray").requireSaid("Install Kubernetes apps")
	require.Equal(t, before, r.configuration(t))
	r.apply("-f", r.file)
	require.Empty(t, r.diff(0, "-f", r.file))
}

// requireUndone has a change fail on node1. With the old variables, nothing differs.
func (r reconfiguration) requireUndone(t *testing.T, yaml string, said ...string) {
	path := r.path("group_vars", "k8s_cluster.yml")
	files, before := r.configuration(t), r.instances(t)
	r.write(path, yaml)
	r.kud(1, "apply", "-f", r.file).requireSaid(append(said, "The host has its old files again, and is healthy", "still pending")...)
	require.Equal(t, files, r.configuration(t))
	r.requireOnlyRestartedOn(t, "node1", before)
	r.kubectl(t, "get --raw /readyz")
	r.kubectl(t, "wait nodes --all --for condition=Ready")
	require.NotEmpty(t, r.diff(3, "-f", r.file))
	r.write(path, "{}\n")
	require.Empty(t, r.diff(0, "-f", r.file))
	r.apply("-f", r.file, "--yes=false")
}

func (r reconfiguration) requireOnlyRestartedOn(t *testing.T, host string, before instances) {
	for _, name := range before.restarted(r.instances(t)) {
		require.Contains(t, name, "@"+host)
	}
}

const unknownFlag = "kube_kubeadm_apiserver_extra_args: {no-such-flag: '1'}\n"

// killAt sends SIGKILL to an apply with the unknown flag, once an event has come.
func (r reconfiguration) killAt(t *testing.T, kind, message string, wait func()) {
	r.write(r.path("group_vars", "k8s_cluster.yml"), unknownFlag)
	killed, _ := r.follow(func(run *run, e event) {
		if e.Kind == kind && e.Message == message {
			wait()
			require.NoError(t, run.Process.Kill())
		}
	}, "-f", r.file)
	killed.requireExit(-1)
	r.write(r.path("group_vars", "k8s_cluster.yml"), "{}\n")
}

func (r reconfiguration) hasUnknownFlag(t *testing.T, file string) bool {
	return r.on(t, "node1", "grep -c no-such-flag /etc/kubernetes/"+file+" || true") != "0"
}

// TestReconfigure changes a running cluster of three control-plane hosts and a worker.
func TestReconfigure(t *testing.T) {
	j := newStory(t, lab.Options{Nodes: 4, Minimal: true, LocalBalancer: true}, "KUD_HEALTH_TIMEOUT=4m")
	r := reconfiguration{j, j.describe("inventory: hosts.ini\naddons: [web]")}
	settings := settingsToChange()
	staying := slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return !s.stays })
	const static = "kubelet_cpu_manager_policy: static\n"

	chapters{
		{"install", func(t *testing.T) {
			j.setHosts(3, j.Nodes...)
			j.kud(3, "diff", "-f", r.file).requireSaid("host node4: it is installed")
			j.kud(0, "apply", "-f", r.file)
			require.Empty(t, j.diff(0, "-f", r.file))
			require.Empty(t, j.apply("-f", r.file).worked())
		}},
		{"many settings", func(t *testing.T) {
			require.GreaterOrEqual(t, len(settings), 25)
			r.set(settings, "")
			changes := r.change(t)
			require.Contains(t, changes.find(t, "", "kubelet_max_pods").Diff, "+90")
			require.Contains(t, changes.find(t, "node4", "/etc/kubernetes/kubelet-config.yaml").Diff, "+maxPods: 90")
			require.Contains(t, changes.find(t, "node2", "/etc/kubernetes/manifests/kube-apiserver.yaml").Diff, "+    - --oidc-client-id=lab")
			require.Contains(t, changes.find(t, "", "Deployment kube-system/coredns").Diff, "333Mi")
			for _, s := range settings {
				for _, host := range s.hosts {
					assert.Contains(t, j.on(t, host, s.probe), s.shows, "%s on %s", s.variable, host)
				}
			}
		}},
		{"plain kubespray agrees with the settings", r.requirePlainRunChangesNothing},
		{"a taint", func(t *testing.T) {
			j.write(j.path("host_vars", "node4.yml"), "node_taints: ['example.com/slow=yes:PreferNoSchedule']\n")
			changes := r.change(t)
			require.Empty(t, changes.restarts())
			require.Contains(t, changes.find(t, "node4", "labels and taints").Diff, "+taint example.com/slow=yes:PreferNoSchedule")
			require.Contains(t, j.marksOf(t, "node4"), "example.com/slow:PreferNoSchedule")
		}},
		{"plain kubespray agrees with the taint", r.requirePlainRunChangesNothing},
		{"back to the defaults", func(t *testing.T) {
			r.set(staying, "")
			changes := r.change(t)
			require.Equal(t, "-90\n+(not set)\n", changes.find(t, "", "kubelet_max_pods").Diff)
			for _, s := range settings {
				for _, host := range s.hosts {
					assert.Equal(t, s.stays, strings.Contains(j.on(t, host, s.probe), s.shows), "%s on %s", s.variable, host)
				}
			}
			require.Equal(t, "110", j.kubectl(t, "get node node4 -o jsonpath={.status.capacity.pods}"))
		}},
		{"plain kubespray agrees with the defaults", r.requirePlainRunChangesNothing},
		{"the CPU manager's policy", func(t *testing.T) {
			j.kubectl(t, "run bystander --image $KUD_TEST_IMAGE --overrides '{\"spec\": {\"nodeName\": \"node4\"}}' -- sh -c 'trap exit TERM; sleep 9999 & wait'")
			j.write(j.path("host_vars", "node4.yml"), static)
			j.kud(3, "diff", "-f", r.file).requireSaid("Drains\n  node4\n", "-taint example.com/slow")
			before := r.instances(t)
			j.kud(0, "apply", "-f", r.file).requireSaid("node4: draining", "node4: uncordoned")
			require.Contains(t, j.on(t, "node4", "cat /var/lib/kubelet/cpu_manager_state"), `"policyName":"static"`)
			require.Empty(t, j.kubectl(t, "get pod bystander --ignore-not-found; kubectl get nodes --field-selector spec.unschedulable=true -o name"))
			require.NotContains(t, before.restarted(r.instances(t)), "kubelet@node1")
			require.Empty(t, j.diff(0, "-f", r.file))
		}},
		{"plain kubespray agrees with the policy", r.requirePlainRunChangesNothing},
		{"an unknown flag is undone", func(t *testing.T) {
			r.requireUndone(t, unknownFlag, "node1: kube-apiserver", "unknown flag: --no-such-flag")
		}},
		{"a kubelet that stops is undone", func(t *testing.T) {
			r.requireUndone(t, "kubelet_config_extra_args: {kubeReservedCgroup: /nowhere, enforceNodeAllocatable: [pods, kube-reserved]}\n",
				"node1: kubelet", "nowhere")
		}},
		{"a bad Corefile is undone", func(t *testing.T) {
			j.kud(1, "apply", "-f", r.file, "--health-timeout", "30s", "-e", "coredns_rewrite_block=nonsense").requireSaid("coredns", "are as they were")
			require.NotContains(t, j.kubectl(t, "-n kube-system get configmap coredns -o yaml"), "nonsense")
			require.Empty(t, j.diff(0, "-f", r.file))
			j.apply("-f", r.file, "--yes=false")
		}},
		{"the host undoes it when kud is killed", func(t *testing.T) {
			files, before := r.configuration(t), r.instances(t)
			r.killAt(t, "task", "Restart what has changed", func() {
				eventually(t, "the new manifest", func() bool { return r.hasUnknownFlag(t, "manifests/kube-apiserver.yaml") })
			})
			eventually(t, "the way back", func() bool { return j.on(t, "node1", "ls /etc/kud/undo | grep -cx open || true") == "0" })
			j.kubectl(t, "get --raw /readyz")
			require.Equal(t, files, r.configuration(t))
			r.requireOnlyRestartedOn(t, "node1", before)
			require.Empty(t, j.diff(0, "-f", r.file))
			j.apply("-f", r.file, "--yes=false")
		}},
		{"the next run undoes what was only written", func(t *testing.T) {
			files, before := r.configuration(t), r.instances(t)
			r.killAt(t, "task", "kubernetes/control-plane : Kubeadm | Create kubeadm config", func() {
				eventually(t, "the new configuration", func() bool { return r.hasUnknownFlag(t, "kubeadm-config.yaml") })
			})
			j.kud(0, "apply", "-f", r.file, "--yes=false").requireSaid("node1: an interrupted change is undone")
			require.Equal(t, files, r.configuration(t))
			require.Empty(t, before.restarted(r.instances(t)))
			require.Empty(t, j.diff(0, "-f", r.file))
		}},
		{"drift", r.repairsDrift},
		{"what cannot be traced", func(t *testing.T) {
			r.set(staying, "download_retries: 5\nkubelet_max_pods: 80\n")
			j.kud(0, "plan", "-f", r.file).requireSaid("run cluster.yml of kubespray", "since roles/", "reads download_retries")
			changes, before := j.diff(3, "-f", r.file), r.instances(t)
			var order []string
			run, _ := j.follow(func(_ *run, e event) {
				if host, restarted := strings.CutSuffix(e.Message, ": restarted kubelet"); restarted {
					order = append(order, host)
				}
			}, "-f", r.file)
			run.requireExit(0)
			require.Equal(t, []string{"node1", "node2", "node3", "node4"}, order)
			require.Equal(t, changes.restarts(), before.restarted(r.instances(t)))
			require.Equal(t, "80 80 80 80", j.kubectl(t, "get nodes -o jsonpath={..status.capacity.pods}"))
			require.Empty(t, j.diff(0, "-f", r.file))
		}},
		{"one control-plane host", func(t *testing.T) {
			one := newStoryOn(t, boot(t, realKubespray(t), lab.Options{Nodes: 1, Minimal: true}), "KUD_KATA=false")
			alone := reconfiguration{one, one.describe("inventory: hosts.ini")}
			one.kud(0, "apply", "-f", alone.file)
			alone.requireUndone(t, unknownFlag, "unknown flag: --no-such-flag")
		}},
	}.tell(j)
}

func (r reconfiguration) repairsDrift(t *testing.T) {
	const kubeletFile, staticPod = "/etc/kubernetes/kubelet-config.yaml", "/etc/kubernetes/manifests/kube-scheduler.yaml"
	// An autoscaler's replicas, and a field that nobody has set, are none.
	r.kubectl(t, `-n web patch deployment web --subresource scale --field-manager autoscaler -p '{"spec": {"replicas": 2}}'`)
	r.kubectl(t, "-n web annotate --overwrite deployment web example.com/note=mine")
	require.Empty(t, r.diff(0, "-f", r.file))

	files := r.configuration(t)
	r.on(t, "node4", "sed -i 's/^maxPods: .*/maxPods: 77/' "+kubeletFile+"; systemctl restart kubelet")
	r.on(t, "node2", "sed 's/- --v=1/- --v=2/' "+staticPod+" >/tmp/edited; cat /tmp/edited >"+staticPod)
	r.kubectl(t, "-n kube-system get configmap coredns -o yaml | sed 's/cache 30/cache 77/' | kubectl apply -f -")
	r.kubectl(t, `-n web patch deployment web --type json -p '[{"op": "replace", "path": "/spec/template/spec/terminationGracePeriodSeconds", "value": 2}]'`)
	r.kubectl(t, "-n web rollout status deployment web")
	eventually(t, "the edited scheduler", func() bool {
		return strings.Contains(r.on(t, "node2", `cat /proc/$(pidof kube-scheduler)/cmdline || true`), "--v=2")
	})
	eventually(t, "the old pods to go", func() bool { return r.kubectl(t, "-n web get pods -o name | wc -l") == "2" })

	changes := r.diff(3, "-f", r.file)
	require.Len(t, changes, 4)
	for _, want := range []difference{
		{Host: "node4", Target: kubeletFile, Diff: "-maxPods: 77\n+maxPods: 110\n"},
		{Host: "node2", Target: staticPod, Diff: "-    - --v=2\n+    - --v=1\n"},
		{Target: "ConfigMap kube-system/coredns", Diff: "cache 77"},
		{Target: "Deployment web/web", Diff: "+      terminationGracePeriodSeconds: 1\n"},
	} {
		found := changes.find(t, want.Host, want.Target)
		require.Equal(t, "drift", found.Cause)
		require.Contains(t, found.Diff, want.Diff)
	}
	r.kud(0, "status", "-f", r.file).requireSaid("Drift:", kubeletFile+" on node4", staticPod+" on node2", "Deployment web/web")

	before := r.instances(t)
	r.kud(0, "apply", "-f", r.file, "--yes=false").requireSaid("warning: drift:", "give --yes")
	require.Empty(t, before.restarted(r.instances(t)))
	require.Equal(t, changes, r.diff(3, "-f", r.file))

	r.kud(0, "apply", "-f", r.file)
	require.Equal(t, changes.restarts(), before.restarted(r.instances(t)))
	require.Equal(t, files, r.configuration(t))
	require.Contains(t, r.kubectl(t, "get --raw /api/v1/nodes/node4/proxy/configz"), `"maxPods":110`)
	require.Contains(t, r.on(t, "node2", "cat /proc/$(pidof kube-scheduler)/cmdline"), "--v=1")
	require.NotContains(t, r.kubectl(t, "-n kube-system get configmap coredns -o yaml"), "cache 77")
	require.Equal(t, "2 1 mine", r.kubectl(t,
		`-n web get deployment web -o 'jsonpath={.spec.replicas} {..terminationGracePeriodSeconds} {.metadata.annotations.example\.com/note}'`))
	require.Empty(t, r.diff(0, "-f", r.file))
	require.NotContains(t, r.kud(0, "status", "-f", r.file).stdout.String(), "Drift:")
}
