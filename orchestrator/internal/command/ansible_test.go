package command

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"kud/orchestrator/internal/cluster"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
)

// These tests run the real Ansible, with tasks that connect to nothing.

const twoHosts = "[kube-master]\nn1 ip=192.0.2.1\n[etcd]\nn1\n[kube-node]\nn2 ip=192.0.2.2\n"

type silent struct{}

func (silent) Progress(event.Kind, string) {}

func (silent) Write(p []byte) (int, error) { return len(p), nil }

func write(t *testing.T, path, content string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func loaded(t *testing.T, files map[string]string, change func(*config.Config)) *binder {
	dir := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(dir, name), content)
	}
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	standIn, err := filepath.Abs("../../../tests/standin/kubespray")
	require.NoError(t, err)
	cfg := config.Config{
		Name: "edge", Root: t.TempDir(), Inventory: filepath.Join(dir, "hosts.ini"),
		Toolchain:    config.Toolchain{CacheDir: cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud")), KubesprayDir: standIn},
		AddonTimeout: time.Minute, HealthTimeout: time.Minute, Kata: config.Kata{Timeout: time.Minute}, Tests: config.Tests{Timeout: time.Minute},
	}
	if change != nil {
		change(&cfg)
	}
	secrets := &redact.Secrets{}
	opened, err := openToRun(t.Context(), Request{Config: cfg, Secrets: secrets, Events: event.NewStream(secrets.Mask)}, plan.Apply, readWrite)
	t.Cleanup(opened.close)
	require.NoError(t, err)
	require.NoError(t, opened.Plan().Findings.Err())
	require.NoError(t, (&run{target: opened}).begin(t.Context()))
	return newBinder(opened, opened.Plan())
}

// evaluated returns the value that kubespray would see for an expression, on each host.
func evaluated(t *testing.T, s *binder, expression string) map[string]any {
	path := write(t, filepath.Join(t.TempDir(), "show.yml"),
		"- hosts: k8s_cluster\n  gather_facts: false\n  tasks:\n  - set_stats:\n      per_host: true\n      data:\n        kud_report: \"{{ "+expression+" }}\"\n")
	values, err := ansible.Decode[any](s.nodes.Run(t.Context(), s.playbooks.Own(path, s.hosts().Members()...), silent{}))
	require.NoError(t, err)
	return values
}

func TestTheUsersValuesAreExtendedNotReplaced(t *testing.T) {
	s := loaded(t, map[string]string{
		"hosts.ini":          twoHosts,
		"group_vars/all.yml": "mine: [A=true]\nkube_feature_gates: '{{ mine }}'\nwanted: 1.33.4\nkube_version: '{{ wanted }}'\n",
		"host_vars/n1.yml":   "containerd_extra_args: |\n  [cgroup]\n  path = '{{ ip }}'\n",
		"host_vars/n2.yml":   "containerd_extra_args: |\n  temp = '/t'\n  imports = ['/own']\n",
	}, nil)
	const kata = `imports = ["/etc/containerd/conf.d/*.toml", "/opt/kata/containerd/config.d/*.toml"`
	gates, api := []any{"A=true", "MutatingAdmissionPolicy=true"}, []any{"admissionregistration.k8s.io/v1alpha1=true"}
	require.Equal(t, map[string]any{
		"n1": []any{kata + "]\n[cgroup]\npath = '192.0.2.1'\n", gates, api},
		"n2": []any{"temp = '/t'\n" + kata + ", '/own']\n", gates, api},
	}, evaluated(t, s, "[containerd_extra_args, kube_apiserver_feature_gates, kube_api_runtime_config]"))
}

func TestPrecedenceOnTheInstallersLine(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts + "[kube-master:vars]\nkube_network_plugin=calico\n"}, func(cfg *config.Config) {
		cfg.Installer, cfg.Proxy.HTTP = true, "http://me:{{ nothing }}@proxy"
		cfg.ExtraVars = []string{"a=1 b='x y'", `d={{ a }} c=it's #1 \n`, `{"helm_enabled": false}`, "@" + write(t, filepath.Join(t.TempDir(), "v.yml"), "a: 2\r\n")}
	})
	common := []any{2.0, "x y", `it's #1 \n`, "2", false, "http://me:{{ nothing }}@proxy"}
	require.Equal(t, map[string]any{"n1": []any{"calico", "none", common}, "n2": []any{"flannel", "static", common}},
		evaluated(t, s, "[kube_network_plugin, kubelet_cpu_manager_policy, [a, b, c, d | string, helm_enabled, http_proxy]]"))
}

func TestNoProxyIsWholeWhereKubesprayBreaksIt(t *testing.T) {
	s := loaded(t, map[string]string{
		"hosts.ini":          twoHosts,
		"group_vars/all.yml": "{https_proxy: 'http://p', additional_no_proxy: corp, dns_domain: d, kube_service_subnets: S, kube_pods_subnets: P}",
	}, nil)
	s.Release = kubespray.Lookup("v2.30.0")
	s = newBinder(s.target, s.Plan())
	require.Equal(t, "192.0.2.1,n1,n1.d,192.0.2.2,n2,n2.d,corp,127.0.0.1,localhost,S,P,svc,svc.d", evaluated(t, s, "no_proxy")["n2"])
}

func TestTheBastionServesEveryHostButItself(t *testing.T) {
	s := loaded(t, map[string]string{
		"hosts.ini": twoHosts + "[bastion]\ngate ansible_host=192.0.2.9 ansible_port=2022 ansible_user='{{ who }}'\n[all:vars]\nwho=jumper\n",
	}, func(cfg *config.Config) { cfg.Access.PrivateKey, cfg.SkipChecks = "/keys/id", []string{"ssh-key"} })
	logins, err := s.nodes.Logins(t.Context(), silent{})
	require.NoError(t, err)

	args := evaluated(t, s, "[ansible_ssh_common_args, hostvars.gate.ansible_ssh_common_args]")["n2"].([]any)
	require.Contains(t, args[0], "-p 2022 -l jumper -i /keys/id -W")
	require.Empty(t, args[1])
	require.True(t, logins["n1"].Jumps())
}

func TestPlaybookFailures(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	for name, c := range map[string]struct {
		play, message string
		status        int
	}{
		"no host":      {"hosts: nobody, tasks: [debug: ]", "Ansible matched no host", 1},
		"an idle host": {"hosts: n1, tasks: [debug: ]", "Ansible ran no task on n2", 1},
		"a typo":       {"hosts: all, taks: []", "'taks' is not a valid attribute", 4},
		"a failure after a rescued one": {
			"hosts: all, tasks: [{block: [fail: {msg: harmless}], rescue: [debug: ]}, {name: Last, fail: {msg: fatal}, when: inventory_hostname == 'n2'}]",
			`host n2, task "Last": fatal`, 2,
		},
		"a hidden failure": {"hosts: n1, tasks: [{fail: {msg: harmless}, no_log: true}]", "hides its output", 2},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, filepath.Join(t.TempDir(), "play.yml"), "- {gather_facts: false, "+c.play+"}")
			_, err := s.nodes.Run(t.Context(), cluster.Playbook{Playbook: ansible.Playbook{Path: path, Hosts: s.hosts().Members()}}, silent{})
			var failure *ansible.Error
			require.ErrorAs(t, err, &failure)
			require.Contains(t, failure.Reason, c.message)
			require.Equal(t, c.status, failure.Status)
			if c.status == 2 {
				require.NotContains(t, failure.Reason, "harmless")
			}
		})
	}
}
