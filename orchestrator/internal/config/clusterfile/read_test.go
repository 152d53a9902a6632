package clusterfile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/strictyaml"
	"kud/orchestrator/internal/finding"
)

const (
	head   = "apiVersion: kud/v1\nkind: Cluster\n"
	sample = "testdata/kud-v1.yaml"
)

func parse(content string) (cfg config.Config, found finding.Findings) {
	found = Parse("/site/cluster.yaml", []byte(content), &cfg)
	return cfg, found
}

func good(t *testing.T, content string) config.Config {
	t.Helper()
	cfg, found := parse(content)
	require.Empty(t, found)
	return cfg
}

func readSample(t *testing.T) string {
	t.Setenv("SAMPLE_PASSWORD", "hush-hush")
	content, err := os.ReadFile(sample)
	require.NoError(t, err)
	return string(content)
}

func asJSON(t *testing.T, value any) string {
	content, err := json.Marshal(value)
	require.NoError(t, err)
	return string(content)
}

func TestFormatV1Opens(t *testing.T) {
	cfg := good(t, readSample(t))
	file := cfg.File
	cfg.File, cfg.Sources = config.File{}, nil
	require.Equal(t, config.Config{
		Name: "edge-1", NodeAddress: "192.0.2.10", Runtime: "containerd",
		Addons: []string{"nfd", "web"}, AddonsDir: "/site/addons",
		AddonValues:  map[string]map[string]any{"web": {"replicaCount": json.Number("2")}},
		OVNInterface: "eth1", CSARDir: "/site/csar",
		Toolchain: config.Toolchain{
			CacheDir: "/site/cache", KubesprayVersion: "v2.31.0", KubesprayDir: "/site/kubespray",
			KubesprayRepo: "https://git.example.com/kubespray.git", AnsibleDir: "/opt/ansible", Python: "python3.12",
		},
		Access: config.Access{
			User: "ubuntu", PrivateKey: "/site/keys/all", BecomePassword: "hush-hush", VaultPassword: "hush-hush",
			VaultIDs: []string{"prod@/site/keys/prod"},
		},
		Kata: config.Kata{
			Enabled: new(true), Chart: "oci://registry.example.com/kata-deploy", Version: "4.30", PlainHTTP: true,
			Shims: []string{"qemu", "clh"}, ValuesFile: "/site/kata.yaml", Timeout: 20 * time.Minute,
		},
		Webhook: config.Webhook{Permanent: true, RuntimeClass: "kata-clh"},
		Tests: config.Tests{Enabled: true, Skip: []string{"kata"}, Timeout: 90 * time.Second,
			Image: "registry.example.com/busybox:1.37.0"},
		HealthTimeout: 2 * time.Minute, SkipChecks: []string{"host-keys"}, Debug: true,
	}, cfg)

	var machines []any
	for _, host := range append(file.Hosts, *file.Bastion) {
		machines = append(machines, host.Name, host.Groups, config.Values(host.Vars))
	}
	require.JSONEq(t, `[
		"node2", ["etcd", "kube_control_plane"], {"ansible_host": "192.0.2.12", "ip": "198.51.100.12", "ansible_user": "admin", "ansible_port": 2222,
			"ansible_ssh_private_key_file": "/site/keys/node2", "ansible_password": "hush-hush", "ansible_become_password": "hush-hush"},
		"node1", ["gpu", "kube_node"], {"ansible_host": "192.0.2.11", "node_labels": {"example.com/Zone": "a"}},
		"bastion", null, {"ansible_host": "gate.example.com", "ansible_user": "jumper", "ansible_port": 2022, "ansible_ssh_private_key_file": "/site/keys/gate"}
	]`, asJSON(t, machines))
	require.JSONEq(t, `{"ansible_port": 22, "ansible_password": "hush-hush"}`, asJSON(t, config.Values(file.Login)))
	require.JSONEq(t, `{
		"kube_network_plugin": "flannel", "kubelet_max_pods": 200, "helm_enabled": true, "kube_version": "1.34.3",
		"loadbalancer_apiserver": {"address": "k8s.example.com", "port": 8443}, "apiserver_loadbalancer_domain_name": "k8s.example.com",
		"supplementary_addresses_in_ssl_keys": ["api.example.com", "192.0.2.100"],
		"http_proxy": "http://proxy.example.com:3128", "https_proxy": "http://me:hush-hush@proxy.example.com:3128",
		"additional_no_proxy": ".example.com,192.0.2.0/24", "https_proxy_cert_file": "/etc/ssl/proxy.pem"
	}`, asJSON(t, config.Values(file.Variables)))
	require.Equal(t, []string{"hush-hush"}, file.Secrets)
}

func TestTheWayAFileIsSavedChangesNothing(t *testing.T) {
	plain := readSample(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for name, saved := range map[string]string{
		"BOM": "\ufeff" + plain, "CR LF": strings.ReplaceAll(plain, "\n", "\r\n"), "UTF-16": utf16, "a closing ---": plain + "---\n",
		"yes":    strings.ReplaceAll(plain, " enabled: true", " enabled: Yes"),
		"quotes": strings.ReplaceAll(plain, "port: 2222", `port: "2222"`),
	} {
		require.Equal(t, good(t, plain), good(t, saved), name)
	}
}

func TestVariablesArriveAsWritten(t *testing.T) {
	t.Setenv("YAML", "a: [b]\n# c")
	t.Setenv("JINJA", "{{ 7 * 7 }}")
	t.Setenv("NUMBER", "1.30")
	t.Setenv("BRACE", "{ x }}")
	t.Setenv("NESTED", "${NUMBER}")
	for written, want := range map[string]string{
		`"1.30"`: `"1.30"`, `1.5`: `1.5`, `2.0`: `2.0`, `12345678901234567890`: `12345678901234567890`, `"no"`: `"no"`, `False`: `false`,
		`~`:          `null`,
		`2026-01-02`: `"2026-01-02"`, `12:30`: `"12:30"`, `"“a”"`: `"“a”"`, `it’s`: `"it’s"`, `!!str 0644`: `"0644"`,
		`{Zeta: 1, a.B: [x], 80: y}`: `{"Zeta":1,"a.B":["x"],"80":"y"}`,
		`"{{ other }}"`:              `"{{ other }}"`, `!unsafe "{{ x }}"`: `{"__ansible_unsafe":"{{ x }}"}`,
		`!vault abc`: `{"__ansible_vault":"abc"}`,
		`${YAML}`:    `"a: [b]\n# c"`, `${NUMBER}`: `"1.30"`, `${NESTED}`: `"${NUMBER}"`, `$${UNSET} $HOME $$`: `"${UNSET} $HOME $$"`,
		`${JINJA}`: `{"__ansible_unsafe":"{{ 7 * 7 }}"}`, `"{${BRACE}"`: `{"__ansible_unsafe":"{{ x }}"}`,
		`[&a {x: 1, y: 1}, &b {x: 2, z: 2}, {<<: [*a, *b], y: 3}]`: `[{"x":1,"y":1},{"x":2,"z":2},{"y":3,"x":1,"z":2}]`,
	} {
		cfg := good(t, head+"kubespray:\n  vars:\n    v: "+written)
		require.Equal(t, want, asJSON(t, cfg.File.Variables["v"].Value), written)
	}
}

func TestAReferenceIsASecretUnlessItIsShownElsewhere(t *testing.T) {
	t.Setenv("HIDDEN", "first line\nsecond")
	t.Setenv("SITE", "edge-west")
	cfg := good(t, head+"name: ${SITE}\nkubespray:\n  vars:\n    a: ${HIDDEN}\n    b: ${SITE}\n")
	require.Equal(t, []string{"first line\nsecond", "first line", "second"}, cfg.File.Secrets)
	require.Equal(t, "${HIDDEN}", cfg.File.Variables["a"].Shown)
}

func TestEachFaultIsNamedWithItsLine(t *testing.T) {
	t.Setenv("KEY", "-----BEGIN PRIVATE KEY-----\nhush\n")
	t.Setenv("EMPTY", "")
	const vars, host = "kubespray:\n  vars:\n    ", "hosts:\n- {name: a, roles: [etcd]"
	// Each fault is in the last line.
	for content, want := range map[string]string{
		"runtme: docker":                         "Did you mean runtime?",
		"Runtime: docker":                        "Did you mean runtime?",
		"runtime: Docker":                        "Did you mean docker?",
		"kata.version: 1":                        "on a line of its own",
		"kata:\n  runtime: docker":               "belongs at the top level",
		"shims: [qemu]":                          "Did you mean kata.shims?",
		"kube_version: 1.34.3":                   "goes under kubespray.vars",
		"kubernetes: {featureGates: [A=true]}":   `kubernetes.featureGates must be a map`,
		"kubernetes: {featureGates: {A: maybe}}": `kubernetes.featureGates.A is neither true nor false`,
		"kubernetes: {kubelet: {featureGates: {'A=1,B': true}}}": `no name of a feature gate`,
		"etcd: {volume: {}}":                                            `etcd.volume names no disk`,
		"etcd: {volume: {device: sdb}}":                                 `no path under /dev`,
		"etcd: {volume: {id: ../sda}}":                                  `no id of a volume`,
		"etcd: {volume: {device: /dev/sdb, id: vol-1}}":                 `cannot be combined`,
		"etcd: {volume: {hosts: [{name: a, id: x}, {name: a, id: y}]}}": `has a twice`,
		"charts: [charts/]":                                             `"charts" is unknown`,
		"proxy: {noProxy: [a b]}":                                       "an item with a space",
		"```":                                                           "Markdown",
		"ssh:\n  password: “hush”":                                      "a typographic quote",
		"name: hush\u200b":                                              "an invisible sign (U+200B)",
		vars + "v:\n      a: 1\n    \u00a0\u00a0b: hush":                "non-breaking or wide space (U+00A0)",
		"name: a\nname: b":                                              "given twice, first in line 3",
		"name:":                                                         "has no value",
		"name: ${EMPTY}":                                                "is empty",
		"name: ${UNSET_NAME}":                                           "UNSET_NAME is not set",
		"name: ${A:-hush}":                                              "takes no default",
		"name: [a]":                                                     "must be a single value",
		"kata: true":                                                    "Write {enabled: VALUE}",
		"addons: nfd":                                                   "must be a list",
		"addons: [{name: a, chart: b}, {name: a, chart: c}]": "described twice",
		"debug: hush":                                          "neither true nor false",
		"tests: {timeout: 20}":                                 "with its unit",
		"kubernetes: {version: 1.30}":                          "three numbers",
		"api: {endpoint: 'https://a:1'}":                       "without https://",
		"proxy: {http: 'http://a:hush/@b'}":                    "is no URL",
		"proxy: {caFile: ca.pem}":                              "on the nodes",
		"ssh: {port: 70000}":                                   "is no port",
		"ssh:\n  key: ${KEY}":                                  "the path of its file",
		"ssh: {password: ${KEY}}":                              `write "${VAR}" in quotes`,
		"ssh: {password: a,hush}":                              "holds a comma",
		"ssh: {password:hush}":                                 "space after each colon",
		"ssh:\n  password: *hush":                              "unknown anchor",
		"ssh:\n  password: !hush":                              "has a YAML tag",
		"ssh:\n  password: \"hush":                             "Close the quotation",
		"ssh:\n\tpassword: hush":                               "with a tab",
		"ssh:\n   user: a\n  port: 1":                          "indentation",
		"name: a\n---\nname: b\n":                              "second YAML document",
		"name: caf\xe9 hush":                                   "UTF-8",
		"kubespray: {repo: 'https://hush@git/k'}":              "process list",
		"inventory: a\n" + "hosts: [{name: a, roles: [etcd]}]": "combined with inventory",
		"hosts: []":                                            "lists no host",
		host + "}\n- {name: a, roles: [worker]}":               "twice, first in line 4",
		host + ", address: 'me@a:22'}":                         "their own keys",
		host + ", ip: a, vars: {ip: b}}":                       "also set by hosts.ip",
		host + ", groups: [etcd]}":                             "kud's own groups",
		"hosts:\n- {name: 'n[1:3]', roles: [etcd]}":            "a range needs an inventory",
		"hosts:\n- {name: a, roles: [wroker]}":                 "Did you mean worker?",
		"hosts:\n- {name: a, role: [etcd]}":                    "Did you mean roles?",
		"hosts:\n- {name: a, roles: []}":                       "is empty",
		"hosts:\n- {name: a}":                                  "lacks the key roles",
		vars + "v: 1.30":                                       "YAML would change",
		vars + "v: 0644":                                       "YAML would change",
		vars + "v: 1e3":                                        "YAML would change",
		vars + "v: [NO]":                                       "Write true or false",
		vars + "v: '{{ a }}${KEY}'":                            "mixes ${VAR} with a template",
		vars + "v: {{ a }}":                                    "starts with {{ in quotes",
		vars + "v: {'${KEY}': a}":                              "only in values",
		vars + "v=hush: a":                                     "no name of an Ansible variable",
		"runtime: docker\n" + vars + "container_manager: crio": "also set by runtime",
	} {
		cfg, found := parse(head + content)
		require.Len(t, found, 1, "%s\n%v", content, found)
		require.Contains(t, found[0].String(), want)
		require.NotContains(t, found[0].String(), "hush")
		if !strings.Contains(content, "---") {
			require.Equal(t, 3+strings.Count(content, "\n"), found[0].Line, content)
		}
		require.True(t, cfg.File.Broken)
	}
}

func TestAPastedSpaceIsNamedInItsOwnLine(t *testing.T) {
	_, found := parse("apiVersion:\u00a0kud/v1\nkind: Cluster\n")
	require.Len(t, found, 1)
	require.Contains(t, found[0].String(), "cluster.yaml:1: this is no valid YAML: the line holds a non-breaking")
}

func TestAllFaultsShowAtOnceAndOnce(t *testing.T) {
	_, found := parse("apiVersion: kud/v2\nkind: Cluster\nhosts:\n- &a {name: a, roles: [etcd], prot: 22}\n- {<<: *a, name: b}\nkubernetes: {version: x}\ndebug: 2\n")
	var lines []int
	for _, finding := range found {
		lines = append(lines, finding.Line)
	}
	require.Equal(t, []int{1, 4, 6, 7}, lines)
}

func TestLimits(t *testing.T) {
	doubling := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for content, want := range map[string]string{
		strings.Repeat("#", strictyaml.MaxBytes+1): "larger than 4 MiB",
		doubling: "more than 1000000 values",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 40) + "]": "32 MiB",
		"a: &a [*a]":     "nested more than 64",
		"a: &a {<<: *a}": "nested more than 64",
		"a: " + strings.Repeat("[", 65) + strings.Repeat("]", 65): "nested more than 64",
		"a: " + strings.Repeat("[", 20_000):                       "nested more than 64",
		"":                                                        "empty",
		"[all]\nn1 ip=192.0.2.1":                                  "goes with -i",
	} {
		_, found := parse(content)
		require.Len(t, found, 1)
		require.Contains(t, found[0].String(), want)
	}
	require.Contains(t, Load(filepath.Join(t.TempDir(), Name), &config.Config{})[0].Message, "no such file")
}

func TestTheListOfFaultsEnds(t *testing.T) {
	content := head
	for i := range 2 * strictyaml.MaxFaults {
		content += fmt.Sprintf("key%d: 1\n", i)
	}
	_, found := parse(content)
	require.Len(t, found, strictyaml.MaxFaults+1)
	require.Contains(t, found[strictyaml.MaxFaults].Message, "stops after 100 errors")
}

func TestWorkGrowsLinearlyWithTheHosts(t *testing.T) {
	allocations := func(hosts int) float64 {
		var content strings.Builder
		for i := range hosts {
			fmt.Fprintf(&content, "- {name: n%d, address: 10.0.%d.%d, roles: [worker], password: secret-%[1]d, vars: {a: b}}\n", i, i/250, i%250)
		}
		return testing.AllocsPerRun(1, func() { require.Len(t, good(t, head+"hosts:\n"+content.String()).File.Hosts, hosts) })
	}
	require.Less(t, allocations(5000), 11*allocations(500))
}
