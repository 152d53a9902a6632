package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/validate/files"
)

// sample is a cluster and its findings. Variables are the insides of YAML flow maps.
type sample struct {
	// hosts is as for clusterOf. all holds every host's variables, and own those of single hosts.
	hosts, all, own string
	change          func(*files.Input)
	// want lists each finding as "severity check", and says is a part of their messages and hints.
	want, says string
}

func (s sample) findings(t *testing.T) finding.Findings {
	in := files.Input{Release: kubespray.Lookup("v2.31.0"), Fallback: vars{"kube_version": "1.34.3"}}
	in.Inventory, in.Outline = clusterOf(t, s.hosts, decoded(t, s.all), decoded(t, s.own))
	if s.change != nil {
		s.change(&in)
	}
	return files.Check(in)
}

func judge(t *testing.T, samples map[string]sample) {
	for name, s := range samples {
		t.Run(name, func(t *testing.T) {
			found := s.findings(t)
			var got []string
			for _, f := range found {
				got = append(got, fmt.Sprint(f.Severity, " ", f.Check))
				require.NotEmpty(t, f.Hint, "every finding comes with a fix")
			}
			require.Equal(t, s.want, strings.Join(got, ", "), "%v", found)
			require.Contains(t, fmt.Sprint(found), s.says)
		})
	}
}

func lenient(in *files.Input)        { in.Lenient = true }
func unknownRelease(in *files.Input) { in.Release = kubespray.Lookup("v9.0.0") }

func TestSeverity(t *testing.T) {
	const fatal, asserted, broken = "ansible_port: 0x", "dns_mode: kubedns", "loadbalancer_apiserver_type: envoy"
	judge(t, map[string]sample{
		"a plain cluster":                          {},
		"a fatal fault, whatever the release":      {all: fatal, change: unknownRelease, want: "error address"},
		"an assertion of an unknown release":       {all: asserted, change: unknownRelease, want: "warning choice"},
		"an assertion, on installer.sh's line":     {all: asserted, change: lenient, want: "error choice"},
		"a broken cluster":                         {all: broken, want: "error choice"},
		"a broken cluster, on installer.sh's line": {all: broken, change: lenient, want: "warning choice"},
		"an assertion that kubespray would skip":   {hosts: "ce ew", all: "ignore_assert_errors: true", want: "warning etcd-quorum"},
		"an assertion that it would not":           {all: asserted + ", ignore_assert_errors: true", want: "error choice"},
	})
}

func TestPrecedence(t *testing.T) {
	good, bad := vars{"dns_mode": "none"}, vars{"dns_mode": "kubedns"}
	judge(t, map[string]sample{
		"-e beats the inventory":        {all: "dns_mode: kubedns", change: func(in *files.Input) { in.Extra = good }},
		"a fault in -e":                 {all: "dns_mode: none", change: func(in *files.Input) { in.Extra = bad }, want: "error choice"},
		"kud's own values beat -e":      {change: func(in *files.Input) { in.Imposed, in.Extra = good, bad }},
		"the inventory beats fallbacks": {all: "dns_mode: none", change: func(in *files.Input) { in.Fallback = bad }},
	})
}

func TestWhatOnlyAnsibleCanEvaluateIsPassedOn(t *testing.T) {
	for _, release := range kubespray.Releases {
		for _, value := range []any{"{{ elsewhere }}", vars{"__ansible_vault": "cipher"}} {
			opaque := vars{"ip": value, "ansible_host": value, "ansible_port": value, "loadbalancer_apiserver": value}
			for name := range release.Facts().Defaults {
				opaque[name] = value
			}
			found := sample{change: func(in *files.Input) { in.Release, in.Extra, in.VaultOpen = release, opaque, true }}.findings(t)
			require.NoError(t, found.Err(), release.Tag)
		}
	}
}

func TestNoValueMakesARulePanicOrQuoteASecret(t *testing.T) {
	for _, value := range []any{nil, true, -1.0, 1e30, "", "hunter22", []any{nil, vars{}}, vars{"address": []any{}}} {
		all := vars{"ip": value, "ansible_port": value, "node_labels": value, "node_taints": value, "loadbalancer_apiserver": value}
		for name := range kubespray.Releases[0].Facts().Defaults {
			all[name] = value
		}
		require.NotEmpty(t, sample{change: func(in *files.Input) { in.Extra = all }}.findings(t))
	}
	found := sample{all: `http_proxy: "me:hunter22@proxy", helm_enabled: hunter22, my_password: hunter22, searchdomains: hunter22,
		upcloud_csi_enabled: true, upcloud_username: "", upcloud_password: hunter22`}.findings(t)
	require.Len(t, found, 5)
	require.NotContains(t, fmt.Sprint(found), "hunter22")
}

func TestAFaultOfManyHostsIsOneFinding(t *testing.T) {
	var misnamed string
	for i := range 50 {
		misnamed += fmt.Sprintf(" W%d:w", i)
	}
	judge(t, map[string]sample{
		"on all": {hosts: "ce w w w", all: "kube_proxy_mode: userspace", want: "error choice", says: "userspace [choice]"},
		"on some": {hosts: "ce w w w", own: "n2: &v {k8s_image_pull_policy: always}, n4: *v", want: "error choice",
			says: "(on n2, n4)"},
		"in each host's wording": {hosts: "ce" + misnamed, want: "error host-name", says: "W8 and 41 more)"},
	})
}
