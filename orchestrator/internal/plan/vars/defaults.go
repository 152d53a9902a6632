package vars

import (
	"fmt"
	"regexp"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/plan/input"
)

// proxyReplacements are the variables with which kubespray has a network plugin do kube-proxy's work.
var proxyReplacements = []string{"cilium_kube_proxy_replacement", "calico_bpf_enabled", "kube_router_run_service_proxy"}

// ProxyMode says whether the cluster is to have kube-proxy.
func (set *Set) ProxyMode() component.ProxyMode {
	if removed, _ := hostvars.Truth(set.Effective("kube_proxy_remove")); removed {
		return component.ProxyRemoved
	}
	skipsPhases := set.Effective("kubeadm_init_phases_skip") != nil || set.Effective("kubeadm_init_phases_skip_default") != nil
	if set.in.IsExternal() || skipsPhases || set.mayBeOn("kube_proxy_remove") || slices.ContainsFunc(proxyReplacements, set.mayBeOn) ||
		set.in.Config.Waived(component.Proxy) {
		return component.ProxyOptional
	}
	return component.ProxyRequired
}

// ReadyTries is kubespray's wait for Ready control-plane nodes, which comes before its network plugin.
const ReadyTries = "control_plane_node_become_ready_tries"

// LetKubesprayResume is for a run that broke between kubeadm and the network
// plugin. No node is Ready then, so kubespray would wait in vain before it got
// to the plugin again. kud's health step does that waiting afterwards.
func LetKubesprayResume(in *input.Input, set *Set) {
	if !in.Networked(in.Inventory.Names(inventory.ControlPlane)...) {
		set.setDefault(ReadyTries, 0, fromKud, "a run that broke before the network plugin can resume")
	}
}

// groupVarsOfKUD is what remains valid of the group_vars that installer.sh
// copied beside every inventory.
var groupVarsOfKUD = []struct {
	name  string
	value any
}{
	{"kube_network_plugin", "flannel"},
	{"kube_service_addresses", "10.244.0.0/18"},
	{"kube_pods_subnet", "10.244.64.0/18"},
	{"enable_nodelocaldns", false},
	{"helm_enabled", true},
	{"local_volume_provisioner_enabled", true},
	{"kube_token_auth", true},
	// KUD set these for workers, through a variable that kubespray no longer reads.
	{"kubelet_cpu_manager_policy", hostvars.Template("{{ 'static' if 'kube_node' in group_names else 'none' }}")},
	{"kubelet_topology_manager_policy", hostvars.Template("{{ 'best-effort' if 'kube_node' in group_names else 'none' }}")},
}

var dnsDomain = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`)

// SetInstallerDefaults gives a cluster of installer.sh the group_vars that KUD had.
func SetInstallerDefaults(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	if _, source := set.Own("kubelet_node_config_extra_args"); source != "" {
		found.Add(finding.Warning, "removed-variable", "kubespray no longer reads kubelet_node_config_extra_args",
			"Use kubelet_cpu_manager_policy, kubelet_topology_manager_policy or kubelet_config_extra_args.")
	}
	if !existing.InstallerDefaults {
		return
	}
	for _, v := range groupVarsOfKUD {
		set.setDefault(v.name, v.value, fromInstaller, "")
	}
	if name := in.Config.Name; dnsDomain.MatchString(name) {
		set.setDefault("cluster_name", name, fromInstaller, "it is also the cluster's DNS domain")
	} else if _, source := set.Own("cluster_name"); source == "" && !existing.Exists {
		found.Add(finding.Warning, "dns-domain", fmt.Sprintf("%q cannot be a DNS domain, so the cluster's is cluster.local", name),
			"Set cluster_name in the inventory to choose another.")
	}
}

// KeepNetwork holds a running cluster to the names and the network that it was built with.
func KeepNetwork(in *input.Input, existing input.Existing, set *Set) {
	for _, name := range []string{"cluster_name", "dns_domain", "kube_network_plugin", "kube_pods_subnet", "kube_service_addresses"} {
		keep(in, existing, set, name)
	}
}

// SetArtifacts has kubespray put admin.conf, kubectl and credentials into the cluster's folder.
func SetArtifacts(in *input.Input, set *Set, found *finding.Findings) {
	for _, name := range []string{"kubeconfig_localhost", "kubectl_localhost", "artifacts_dir"} {
		if value, given := in.Extra[name]; given {
			if on, _ := hostvars.Truth(value); !on {
				found.Add(finding.Warning, "overridden-variable", set.SourceOfExtra(name)+" "+name+" is ignored",
					"kud needs admin.conf and kubectl in "+in.Folder.Artifacts()+".")
				found.About(name)
			}
		}
	}
	set.Put(Variable{Name: "kubeconfig_localhost", Value: true, Source: fromKud, Why: "kud needs admin.conf"})
	set.Put(Variable{Name: "kubectl_localhost", Value: true, Source: fromKud, Why: "addons and tests need kubectl"})
	set.impose("artifacts_dir", in.Folder.Artifacts(), fromKud, "admin.conf is published as soon as it exists")
	if !in.OwnCredentials {
		set.setDefault("credentials_dir", in.Folder.Path("credentials"), fromKud, "the inventory's folder may be read-only, or in git")
	}
	if _, insisted := in.Extra["kube_log_level"]; in.Config.Debug && !insisted {
		set.Put(Variable{Name: "kube_log_level", Value: 5, Source: in.Config.Source("debug"), Why: "debugging is on"})
	}
}

// CompleteNoProxy stands in for the list that kubespray generates. It is a
// template because a node's address may be a fact.
const CompleteNoProxy = hostvars.Template(`{% set members = (groups['kube_control_plane'] + groups['etcd'] | default([]) + groups['calico_rr']` +
	` + ([] if no_proxy_exclude_workers | default(false) else groups['kube_node'])) | unique | list %}` +
	`{% for host in members %}{% for key in ['ip', 'access_ip', 'main_access_ip'] if key in hostvars[host] %}{{ hostvars[host][key] }},{% endfor %}` +
	`{{ host }},{{ host }}.{{ dns_domain }},{% endfor %}` +
	`{% if loadbalancer_apiserver is defined %}{{ apiserver_loadbalancer_domain_name | default('lb-apiserver.kubernetes.local') }},` +
	`{{ loadbalancer_apiserver.address | default('localhost') }},{% endif %}` +
	`{% if additional_no_proxy | default('') %}{{ additional_no_proxy }},{% endif %}` +
	`127.0.0.1,localhost,{{ kube_service_subnets }},{{ kube_pods_subnets }},svc,svc.{{ dns_domain }}`)

// Proxied reports whether the nodes download through a proxy.
func (set *Set) Proxied() bool {
	return set.Effective("http_proxy") != nil || set.Effective("https_proxy") != nil
}

// SetProxy passes the environment's proxy on to the nodes.
func SetProxy(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	proxy := in.Config.Proxy
	for _, v := range [][2]string{{"http_proxy", proxy.HTTP}, {"https_proxy", proxy.HTTPS}} {
		if _, insisted := in.Extra[v[0]]; v[1] != "" && !insisted {
			set.impose(v[0], v[1], config.FromEnvironment, "the nodes download through it")
		}
	}
	if !set.Proxied() {
		if existing.Exists && in.Record.Proxied && in.Goal == input.Apply {
			found.Add(finding.Warning, "proxy", "the nodes had a proxy in the last run, and have none in this one",
				"If they need it to download, set proxy in cluster.yaml, or http_proxy and https_proxy in the inventory or with -e.")
		}
		return
	}
	if proxy.NoProxy != "" {
		set.setDefault("additional_no_proxy", proxy.NoProxy, config.FromEnvironment,
			"no_proxy itself would replace the cluster's own addresses")
	}
	if in.Release.BrokenNoProxy {
		set.setDefault("no_proxy", CompleteNoProxy, fromKud, "this release generates a list of single characters")
	}
}

// KeepDownloadsOnTheNodes is for the group_vars of KUD's Vagrant installer. They
// have the controller pull the images, with a docker that KUD installed there.
func KeepDownloadsOnTheNodes(in *input.Input, set *Set, runtime string, found *finding.Findings) {
	value, source := set.Own("download_localhost")
	tool := map[string]string{config.Docker: "docker", config.Containerd: "nerdctl", crio: "crictl"}[runtime]
	chosen := set.Effective("image_command_tool_on_localhost") != nil
	if own, ok := hostvars.Literal(set.Effective("image_command_tool")); ok {
		tool = own
	}
	if on, _ := hostvars.Truth(value); !on || source != FromInventory || chosen || tool == "" || slices.Contains(in.ImageTools, tool) {
		return
	}
	why := "this machine has no " + tool + " to pull images with"
	found.Add(finding.Notice, "downloads", "download_localhost and download_run_once are turned off: "+why,
		"Each node downloads for itself.")
	set.Put(Variable{Name: "download_localhost", Value: false, Source: fromKud, Why: why})
	set.Put(Variable{Name: "download_run_once", Value: false, Source: fromKud, Why: why})
}
