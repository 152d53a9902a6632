package input

import (
	"maps"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
)

// DropOverriddenVariables leaves cluster.yaml the variables that nothing overrides, while Extra holds only those of -e.
func (in *Input) DropOverriddenVariables() {
	cfg := &in.Config
	vars := maps.Clone(cfg.File.Variables)
	for _, name := range slices.Sorted(maps.Keys(in.Extra)) {
		if _, both := cfg.File.Variables[name]; both {
			cfg.File.Overridden = append(cfg.File.Overridden, name)
		}
		delete(vars, name)
		if name == KubeletDriver || name == SystemdCgroup {
			delete(vars, KubeletDriver)
			delete(vars, SystemdCgroup)
		}
	}
	if cfg.Runtime != "" {
		delete(vars, "container_manager")
	}
	if cfg.Debug && cfg.Source("debug") != config.FromFile {
		delete(vars, "kube_log_level")
	}
	cfg.File.Variables = vars

	addons := map[string]map[string]any{}
	for addon, values := range cfg.AddonValues {
		addons[addon] = maps.Clone(values)
		for name := range in.Extra {
			delete(addons[addon], name)
		}
	}
	cfg.AddonValues = addons
}

// The variables that choose the cgroup driver.
const (
	KubeletDriver = "kubelet_cgroup_driver"
	SystemdCgroup = "containerd_use_systemd_cgroup"
)

// SSHArguments names the variable that holds a host's pinned key, bastion, certificate and agent.
const SSHArguments = "kud_ssh_args"

// OwnSSHArguments returns the user's ansible_ssh_common_args for a host, which replaces kud's.
func (in *Input) OwnSSHArguments(host inventory.Host) (value any, given bool) {
	own := hostvars.Layers{Extra: in.Extra}.Own(host.Vars, "ansible_ssh_common_args")
	return own.Raw, own.Defined
}

// KubeVersion is the variable that holds the version of Kubernetes.
const KubeVersion = "kube_version"
