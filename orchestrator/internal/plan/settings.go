package plan

import (
	"fmt"
	"regexp"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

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
	{"kubelet_cpu_manager_policy", template("{{ 'static' if 'kube_node' in group_names else 'none' }}")},
	{"kubelet_topology_manager_policy", template("{{ 'best-effort' if 'kube_node' in group_names else 'none' }}")},
}

var dnsDomain = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`)

func (p *planner) setInstallerDefaults() {
	if _, source := p.own("kubelet_node_config_extra_args"); source != "" {
		p.found.Add(finding.Warning, "removed-variable", "kubespray no longer reads kubelet_node_config_extra_args",
			"Use kubelet_cpu_manager_policy, kubelet_topology_manager_policy or kubelet_config_extra_args.")
	}
	if !p.plan.Record.InstallerDefaults {
		return
	}
	for _, v := range groupVarsOfKUD {
		p.setDefault(v.name, v.value, fromInstaller, "")
	}
	if name := p.Config.Name; dnsDomain.MatchString(name) {
		p.setDefault("cluster_name", name, fromInstaller, "it is also the cluster's DNS domain")
	} else if _, source := p.own("cluster_name"); source == "" && !p.living {
		p.found.Add(finding.Warning, "dns-domain", fmt.Sprintf("%q cannot be a DNS domain, so the cluster's is cluster.local", name),
			"Set cluster_name in the inventory to choose another.")
	}
}

func (p *planner) keepNetwork() {
	for _, name := range []string{"cluster_name", "dns_domain", "kube_network_plugin", "kube_pods_subnet", "kube_service_addresses"} {
		p.keep(name)
	}
}

func (p *planner) setArtifacts() {
	for _, name := range []string{"kubeconfig_localhost", "kubectl_localhost", "artifacts_dir"} {
		if value, given := p.Extra[name]; given {
			if on, _ := truth(value); !on {
				p.found.Add(finding.Warning, "overridden-variable", p.sourceOfExtra(name)+" "+name+" is ignored", "kud needs admin.conf and kubectl in "+p.Folder.Artifacts()+".")
				p.lastFindingIsAbout(name)
			}
		}
	}
	p.set(Variable{Name: "kubeconfig_localhost", Value: true, Source: fromKud, Why: "kud needs admin.conf"})
	p.set(Variable{Name: "kubectl_localhost", Value: true, Source: fromKud, Why: "addons and tests need kubectl"})
	p.impose("artifacts_dir", p.Folder.Artifacts(), fromKud, "admin.conf is published as soon as it exists")
	if !p.OwnCredentials {
		p.setDefault("credentials_dir", p.Folder.Path("credentials"), fromKud, "the inventory's folder may be read-only, or in git")
	}
	if _, insisted := p.Extra["kube_log_level"]; p.Config.Debug && !insisted {
		p.set(Variable{Name: "kube_log_level", Value: 5, Source: p.Config.Source("debug"), Why: "debugging is on"})
	}
}

// completeNoProxy stands in for the list that kubespray generates. It is a
// template because a node's address may be a fact.
const completeNoProxy = template(`{% set members = (groups['kube_control_plane'] + groups['etcd'] | default([]) + groups['calico_rr']` +
	` + ([] if no_proxy_exclude_workers | default(false) else groups['kube_node'])) | unique | list %}` +
	`{% for host in members %}{% for key in ['ip', 'access_ip', 'main_access_ip'] if key in hostvars[host] %}{{ hostvars[host][key] }},{% endfor %}` +
	`{{ host }},{{ host }}.{{ dns_domain }},{% endfor %}` +
	`{% if loadbalancer_apiserver is defined %}{{ apiserver_loadbalancer_domain_name | default('lb-apiserver.kubernetes.local') }},` +
	`{{ loadbalancer_apiserver.address | default('localhost') }},{% endif %}` +
	`{% if additional_no_proxy | default('') %}{{ additional_no_proxy }},{% endif %}` +
	`127.0.0.1,localhost,{{ kube_service_subnets }},{{ kube_pods_subnets }},svc,svc.{{ dns_domain }}`)

func (p *planner) proxied() bool {
	return p.effective("http_proxy") != nil || p.effective("https_proxy") != nil
}

func (p *planner) setProxy() {
	proxy := p.Config.Proxy
	for _, v := range [][2]string{{"http_proxy", proxy.HTTP}, {"https_proxy", proxy.HTTPS}} {
		if _, insisted := p.Extra[v[0]]; v[1] != "" && !insisted {
			p.impose(v[0], v[1], config.FromEnvironment, "the nodes download through it")
		}
	}
	if !p.proxied() {
		if p.living && p.Record.Proxied && p.Goal == Apply {
			p.found.Add(finding.Warning, "proxy", "the nodes had a proxy in the last run, and have none in this one",
				"If they need it to download, set proxy in cluster.yaml, or http_proxy and https_proxy in the inventory or with -e.")
		}
		return
	}
	if proxy.NoProxy != "" {
		p.setDefault("additional_no_proxy", proxy.NoProxy, config.FromEnvironment, "no_proxy itself would replace the cluster's own addresses")
	}
	if p.Release.BrokenNoProxy {
		p.setDefault("no_proxy", completeNoProxy, fromKud, "this release generates a list of single characters")
	}
}

// keepDownloadsOnTheNodes is for the group_vars of KUD's Vagrant installer. They
// have the controller pull the images, with a docker that KUD installed there.
func (p *planner) keepDownloadsOnTheNodes() {
	value, source := p.own("download_localhost")
	tool := map[string]string{config.Docker: "docker", config.Containerd: "nerdctl", crio: "crictl"}[p.plan.Runtime]
	chosen := p.effective("image_command_tool_on_localhost") != nil
	if own, ok := literal(p.effective("image_command_tool")); ok {
		tool = own
	}
	if on, _ := truth(value); !on || source != fromInventory || chosen || tool == "" || slices.Contains(p.ImageTools, tool) {
		return
	}
	why := "this machine has no " + tool + " to pull images with"
	p.found.Add(finding.Notice, "downloads", "download_localhost and download_run_once are turned off: "+why, "Each node downloads for itself.")
	p.set(Variable{Name: "download_localhost", Value: false, Source: fromKud, Why: why})
	p.set(Variable{Name: "download_run_once", Value: false, Source: fromKud, Why: why})
}
