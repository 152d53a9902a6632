package plan

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/validate/nodes"
)

func TestLeversStepAside(t *testing.T) {
	machine := func(facts ...string) func(*Input) {
		return func(in *Input) {
			in.Observed = &Observed{Machines: map[string]*nodes.Facts{"n1": nodes.Parse(facts, time.Time{})}}
		}
	}
	for name, c := range map[string]struct {
		own    values
		change func(*Input)
		off    []string
	}{
		"by default":                 {},
		"a switch at its default":    {own: values{"download_run_once": false}},
		"text that counts as true":   {own: values{"skip_downloads": "false"}, off: []string{Staging}},
		"an etcd that kud overrides": {own: values{"etcd_deployment_type": "kubeadm"}},
		"a node with Python":         {change: machine("kud-node:python=3.11.2")},
		"--plain": {change: func(in *Input) { in.Config.Plain = true },
			off: []string{Staging, Mitogen, WarmWorkers, QuickSkips, Forks, DeadRoles, Shortcuts}},
		"--skip-lever":                {change: func(in *Input) { in.Config.SkipOptimizations = []string{Mitogen} }, off: []string{Mitogen}},
		"another connection":          {own: values{"ansible_connection": "paramiko"}, off: []string{Mitogen}},
		"the user's ssh arguments":    {own: values{"ansible_ssh_args": "-o UserKnownHostsFile=/dev/null"}, off: []string{Mitogen}},
		"the same in the environment": {change: func(in *Input) { in.Environment = []string{"ANSIBLE_SSH_ARGS"} }, off: []string{Mitogen}},
		"su":                          {own: values{"ansible_become_method": "su"}, off: []string{Mitogen}},
		"an unknown release": {change: func(in *Input) { in.Release = kubespray.Lookup("2.99.0") },
			off: []string{Staging, Mitogen, WarmWorkers, QuickSkips, DeadRoles, Shortcuts}},
		"a release with a newer Ansible": {change: func(in *Input) { in.Release.AnsibleBelow = "2.20.0" },
			off: []string{WarmWorkers, QuickSkips, Shortcuts}},
		"a reset":                     {change: func(in *Input) { in.Goal = Reset }, off: []string{WarmWorkers, QuickSkips, Shortcuts}},
		"docker":                      {change: func(in *Input) { in.Config.Runtime = "docker" }, off: []string{Staging}},
		"cached downloads":            {own: values{"download_run_once": true}, off: []string{Staging}},
		"a switch that is a template": {own: values{"skip_downloads": "{{ offline }}"}, off: []string{Staging}},
		"a list of the user's":        {own: values{"downloads": values{}}, off: []string{Staging}},
		"etcd in a pod": {change: func(in *Input) { in.Extra = values{"etcd_deployment_type": "kubeadm"} },
			off: []string{Staging}},
		"a node without Python": {change: machine(), off: []string{Staging, Mitogen}},
		"Flatcar":               {change: machine("kud-node:python=3.11.2", "kud-node:os=flatcar"), off: []string{Staging, Mitogen}},
	} {
		in := sample(c.own)
		if c.change != nil {
			c.change(&in)
		}
		var off []string
		for _, lever := range Make(in).Optimizations {
			if lever.Off != "" {
				off = append(off, lever.Name)
			}
		}
		require.Equal(t, c.off, off, name)
	}
}

func TestShortcutsNeedWhatPreflightHasSeen(t *testing.T) {
	const restart, services = "etcd : Restart etcd", "container-engine/validate-container-engine : Populate service facts"
	taken := func(change func(*Input), lastHost ...string) []string {
		in := sample(nil)
		in.Observed = &Observed{Machines: map[string]*nodes.Facts{}}
		for _, host := range in.Inventory.Hosts {
			in.Observed.Machines[host.Name] = nodes.Parse(nil, time.Time{})
		}
		in.Observed.Machines[in.Inventory.Hosts[len(in.Inventory.Hosts)-1].Name] = nodes.Parse(lastHost, time.Time{})
		change(&in)
		amendments := Make(in).Amendments
		return slices.DeleteFunc([]string{restart, services}, func(task string) bool { return amendments[task].When == "" })
	}
	asItIs := func(*Input) {}
	require.Equal(t, []string{restart, services}, taken(asItIs))
	require.Equal(t, []string{services}, taken(asItIs, "kud-node:has=/etc/etcd.env"))
	require.Equal(t, []string{services}, taken(asItIs, "kud-node:active=etcd"))
	require.Equal(t, []string{services}, taken(func(in *Input) { in.Extra = values{"etcd_deployment_type": "kubeadm"} }))
	require.Equal(t, []string{restart}, taken(asItIs, "kud-node:has=docker.service"))
	require.Equal(t, []string{restart}, taken(asItIs, "kud-node:has=crio.service"))
	require.Empty(t, taken(func(in *Input) { in.Observed = nil }))
	require.Empty(t, taken(func(in *Input) { delete(in.Observed.Machines, "n1") }))
	require.Empty(t, taken(func(in *Input) { in.Config.SkipOptimizations = []string{Shortcuts} }))
}

func TestHostsAreRenamedUnlessEachHasItsNameForGood(t *testing.T) {
	renames := func(now, atBoot string) bool {
		in := sample(nil)
		in.Observed = &Observed{Machines: map[string]*nodes.Facts{}}
		for _, host := range in.Inventory.Hosts {
			in.Observed.Machines[host.Name] = nodes.Parse([]string{"kud-node:name=" + host.Name, "kud-node:boot-name=" + host.Name}, time.Time{})
		}
		in.Observed.Machines["n1"] = nodes.Parse([]string{"kud-node:name=" + now, "kud-node:boot-name=" + atBoot}, time.Time{})
		return !slices.ContainsFunc(slices.Collect(maps.Keys(Make(in).Amendments)), func(task string) bool { return strings.Contains(task, "hostnames") })
	}
	require.False(t, renames("n1", "n1"))
	require.True(t, renames("n1", "localhost"))
	require.True(t, renames("debian", "n1"))
}

func TestAnUnknownLeverIsRefused(t *testing.T) {
	in := sample(nil)
	in.Config.SkipOptimizations = []string{"mitogn"}
	require.ErrorContains(t, Make(in).Findings.Err(), `no optimization "mitogn"`)
}

func TestOnlyFeaturesThatAreOffAreSkipped(t *testing.T) {
	in := sample(values{"metallb_enabled": "yes", "cinder_csi_enabled": "{{ on_openstack }}", "cloud_provider": "external",
		"argocd_enabled": false})
	in.Extra = values{"registry_enabled": true}
	require.Equal(t, []string{"argocd", "container_engine_accelerator", "metrics_server", "node_feature_discovery", "scheduler_plugins"},
		Make(in).DeadTags)
	in.Config.Plain = true
	require.Empty(t, Make(in).DeadTags)
}
