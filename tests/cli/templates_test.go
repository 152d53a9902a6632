package cli_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var roles = "../standin/templates"

// TestTheNextAnsibleRendersAlike exists because ansible-core 2.19 has another engine for templates.
func TestTheNextAnsibleRendersAlike(t *testing.T) {
	defer func(usual string) { roles = usual }(roles)
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(roles)))
	roles = filepath.Dir(write(t, filepath.Join(copied, "requirements.txt"), "ansible-core==2.19.15\n"))
	t.Setenv("KUBESPRAY_DIR", roles)
	// Apart from the usual one, where kud would take it for any Ansible.
	t.Setenv("KUD_CACHE_DIR", filepath.Join(usualCache(t), "next"))
	kud(t, 0, "kud", "--install_pkg")
	for name, test := range map[string]func(*testing.T){
		"failures": TestEachTaskThatWouldFailNamesItsVariable, "files": TestRenderedFilesMustParseAndFitTheirTypes,
		"names": TestAVariableBeatsAFunctionOfJinja, "values": TestRulesSeeTheValuesOfTemplates, "other hosts": TestAHostThatIsNotRenderedHasItsOwnValues,
		"placeholders": TestNothingIsReportedThatRestsOnAPlaceholder, "limits": TestATemplateWithoutEndIsRefused, "secrets": TestAFailureQuotesNoValue,
	} {
		t.Run(name, test)
	}
	t.Run("broken YAML", func(t *testing.T) {
		dir := newRoot(t)
		write(t, filepath.Join(dir, "group_vars", "all.yml"), "# only comments\n")
		broken := write(t, filepath.Join(dir, "group_vars", "etcd.yml"), "a: 1\nb: [hunter2\nc: 2\n")
		said, _ := kud(t, 2, "kud", "plan", "--name", "edge")
		require.Contains(t, said, broken+":3: Ansible cannot read it as YAML")
		require.NotContains(t, said, "hunter2")
	})
	t.Run("a map that is made of its own items", func(t *testing.T) {
		requireLines(t, foresee(t, 0, "sizes: {small: 50, usual: '{{ sizes.small }}'}\nkubelet_max_pods: '{{ sizes.usual }}'\n"))
	})
}

// foresee plans with the stand-in for kubespray's roles. It returns a line for each finding, but for those on variables that
// only the stand-in reads.
func foresee(t *testing.T, code int, variables string, args ...string) (lines []string) {
	t.Helper()
	dir := newRoot(t)
	t.Setenv("KUBESPRAY_DIR", roles)
	write(t, filepath.Join(dir, "group_vars", "all.yml"), variables)
	stdout, _ := kud(t, code, append([]string{"kud", "plan", "-o", "json", "--name", "edge", "-i", filepath.Join(dir, "hosts.ini")}, args...)...)
	var p struct {
		Unchecked string
		Findings  []struct {
			Check, Severity, Message, Hint string
			Line                           int
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &p))
	require.Empty(t, p.Unchecked)
	for _, f := range p.Findings {
		if f.Check != "unread-variable" {
			lines = append(lines, fmt.Sprintf("%d %s %s: %s. %s", f.Line, f.Severity, f.Check, f.Message, f.Hint))
		}
	}
	require.NoDirExists(t, filepath.Join(dir, "credentials"), "the lookup password has run")
	return lines
}

func requireLines(t *testing.T, lines []string, starts ...string) {
	t.Helper()
	require.Len(t, lines, len(starts), strings.Join(lines, "\n"))
	for i, start := range starts {
		require.True(t, strings.HasPrefix(lines[i], start), "%q\ndoes not start with\n%q", lines[i], start)
	}
}

func TestEachTaskThatWouldFailNamesItsVariable(t *testing.T) {
	requireLines(t, foresee(t, 2, `kubelet_max_pods: 9000
kubelet_config_extra_args:
kubelet_custom_flags: --v=2
proxy_enabled: true
proxy_mirrors: [{prefix: a}]
proxy_workers: "{{ site_workers }}"
unused: "{{ nowhere }}"
`, "--skip-check", "type"),
		`1 error template: kubespray would stop at one of its own checks with this kubelet_max_pods. Correct it. The task is "Stop if there`,
		"2 error template: kubelet_config_extra_args has no value, and kubespray would fail on that. Give it a map",
		"3 error template: kubelet_custom_flags has text where kubespray needs a list",
		`5 error template: kubespray would fail with this proxy_mirrors: it finds no server. Compare it with kubespray's sample inventory. `+
			`The task is "Write the mirrors", at roles/proxy/tasks/main.yml:2.`,
		"6 error undefined-name: proxy_workers refers to site_workers, which is not defined",
		"7 warning undefined-name: unused refers to nowhere")
}

func TestRenderedFilesMustParseAndFitTheirTypes(t *testing.T) {
	requireLines(t, foresee(t, 2, "kubelet_max_pods: 100\nkubelet_config_extra_args: {podPidsLimit: many}\nproxy_mirrors: [{prefix: a, server: 'x\"y'}]\n"),
		"2 error rendered-file: with this kubelet_config_extra_args, kubespray would write kubelet-config.yaml wrongly: "+
			"KubeletConfiguration takes no string for podPidsLimit (int64)",
		"3 error rendered-file: with this proxy_mirrors, kubespray would write a.toml wrongly: it is no valid TOML at line 1")
	requireLines(t, foresee(t, 0, "kubelet_config_extra_args: {podPidLimit: 5}\n"),
		`1 warning rendered-file: with this kubelet_config_extra_args, kubespray would write kubelet-config.yaml wrongly: `+
			`KubeletConfiguration has an unknown field "podPidLimit"`)
}

func TestRulesSeeTheValuesOfTemplates(t *testing.T) {
	requireLines(t, foresee(t, 2, `site: Lab_East
dns_domain: "{{ site }}.local"
mode: ipvsx
kube_proxy_mode: "{{ mode }}"
vault_plugin: hunter2
kube_network_plugin: "{{ vault_plugin | upper }}"
kubelet_custom_flags: "{{ [vars['site']] + play_hosts }}"
`),
		"3 error choice: kube_proxy_mode cannot be ipvsx (kube_proxy_mode is made from mode)",
		"2 error dns: dns_domain is Lab_East.local, which cannot be the cluster's DNS domain (dns_domain is made from site)")
}

func TestAVariableBeatsAFunctionOfJinja(t *testing.T) {
	requireLines(t, foresee(t, 2, "namespace: ipvsx\nkube_proxy_mode: '{{ namespace }}'\n"), "1 error choice: kube_proxy_mode cannot be ipvsx")
}

func TestAHostThatIsNotRenderedHasItsOwnValues(t *testing.T) {
	workers := write(t, filepath.Join(t.TempDir(), "workers.ini"), "[kube_node]\nw1 ansible_host=192.0.2.2\nw2 ansible_host=192.0.2.3\n")
	requireLines(t, foresee(t, 0, "pods: {n1: 50, w1: 50}\nkubelet_max_pods: '{{ pods[inventory_hostname] }}'\n", "-i", workers),
		"2 warning undefined-name: the template of kubelet_max_pods gives no value on w2")
}

func TestNothingIsReportedThatRestsOnAPlaceholder(t *testing.T) {
	ran := filepath.Join(t.TempDir(), "ran")
	requireLines(t, foresee(t, 0, fmt.Sprintf(`minimal_node_memory_mb: 65536
debian_packages:
ip: "{{ ansible_eth1.ipv4.address }}"
dns_domain: "{{ ansible_distribution }}"
kubelet_max_pods: "{{ lookup('pipe', 'touch %s') }}"
proxy_workers: "{{ ansible_default_ipv4.mtu }}"
proxy_mirrors: "{{ lookup('url', 'http://192.0.2.1/') }}"
`, ran), "--skip-check", "lookup"))
	require.NoFileExists(t, ran)
}

func TestATemplateWithoutEndIsRefused(t *testing.T) {
	requireLines(t, foresee(t, 2, "proxy_workers: '{{ a }}'\na: '{{ proxy_workers }}'\nkubelet_custom_flags: [\"{{ 'x' * 20000000 }}\"]\n"),
		"3 error template: kubespray would fail with this kubelet_custom_flags: it gives more than 16 MiB of text",
		"1 error template: kubespray would fail with this proxy_workers: proxy_workers refers to itself")
}

func TestAFailureQuotesNoValue(t *testing.T) {
	lines := foresee(t, 2, "proxy_workers: \"{{ 'x' | regex_replace(login, '') | int(base=login) + login | from_json }}\"\nlogin: hunter2-hunter2\n"+
		"proxy_mirrors: {prefix: hunter2-hunter2}\nkubelet_config_extra_args: {syncFrequency: hunter2-hunter2}\n")
	require.Len(t, lines, 3)
	require.NotContains(t, strings.Join(lines, "\n"), "hunter2")
}

func TestATemplateFaultCanBeWaived(t *testing.T) {
	requireLines(t, foresee(t, 0, "proxy_mirrors:\n", "--skip-check", "template"), "1 warning template: proxy_mirrors has no value")
}

func usualCache(t *testing.T) string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	return cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud"))
}

// withEmptyCache keeps an Ansible from the usual one.
func withEmptyCache(t *testing.T) string {
	requirements, err := os.ReadFile("../standin/templates/requirements.txt")
	require.NoError(t, err)
	t.Setenv("KUD_ANSIBLE_DIR", filepath.Join(usualCache(t), "ansible", fmt.Sprintf("%.6x", sha256.Sum256(requirements))))
	t.Setenv("KUD_CACHE_DIR", t.TempDir())
	return os.Getenv("KUD_CACHE_DIR")
}

func TestWithoutACheckoutThePlanSaysWhatItLeftOut(t *testing.T) {
	dir := newRoot(t)
	withEmptyCache(t)
	t.Setenv("KUBESPRAY_DIR", "")
	require.NoError(t, os.Unsetenv("KUBESPRAY_DIR"))
	stdout, _ := kud(t, 0, "kud", "plan", "-i", filepath.Join(dir, "hosts.ini"))
	require.Contains(t, stdout, "\nValues with templates, and the files that kubespray would write, were not checked: there is no checkout here")
}

func TestTheCacheOfTemplatesHoldsNoneOfTheUsersAndMayBeDamaged(t *testing.T) {
	cache := withEmptyCache(t)
	const variables = "proxy_mirrors: [{prefix: a, server: \"hunter2{{ 1 }}\"}]\nproxy_workers:\n"
	requireLines(t, foresee(t, 2, variables), "2 error template: proxy_workers has no value")
	files, err := filepath.Glob(filepath.Join(cache, "templates", "*"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	compiled, err := os.ReadFile(files[0])
	require.NoError(t, err)
	require.Contains(t, string(compiled), "KubeletConfiguration")
	require.NotContains(t, string(compiled), "hunter2")

	for _, content := range []string{string(compiled), string(compiled[:len(compiled)/2])} {
		write(t, files[0], content)
		requireLines(t, foresee(t, 2, variables), "2 error template: proxy_workers has no value")
	}
}

func TestANewErrorIsOnlyAWarningForARunningCluster(t *testing.T) {
	dir := newRoot(t)
	write(t, filepath.Join(dir, "group_vars", "all.yml"), "kube_api_anonymous_auth: false\n")
	require.Contains(t, fmt.Sprint(planOf(t, 2, "--name", "edge").saidAs("error")), "kube_api_anonymous_auth")
	write(t, filepath.Join(dir, "state.json"), `{"format": 1, "name": "edge", "installed": true, "kubespray": "v2.31.0"}`)
	require.Regexp(t, "kube_api_anonymous_auth.*The cluster is running", planOf(t, 0, "--name", "edge").saidAs("warning"))
}
