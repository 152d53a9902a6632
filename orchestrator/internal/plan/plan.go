// Package plan decides what a run does. It does no I/O.
package plan

import (
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/change"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// Plan is what a run will do. Its JSON form is a released interface.
type Plan struct {
	Format        int              `json:"format"`
	Name          string           `json:"name"`
	Kubespray     string           `json:"kubespray"`
	Runtime       string           `json:"runtime"`
	Hosts         []inventory.Host `json:"hosts"`
	Steps         []Step           `json:"steps"`
	Settings      []Setting        `json:"settings"`
	Variables     []Variable       `json:"variables"`
	Findings      finding.Findings `json:"findings"`
	Optimizations []Optimization   `json:"levers,omitempty"`
	// Change is what differs on a running cluster.
	Change Change `json:"change"`
	// Changes holds the differences one by one. A plan from files knows only those of variables and hosts.
	Changes diff.Changes `json:"changes,omitempty"`
	// Kubernetes and NetworkPlugin are empty when only Ansible can tell.
	Kubernetes    string `json:"kubernetes,omitempty"`
	NetworkPlugin string `json:"networkPlugin,omitempty"`
	// Provisional is set while the nodes have not been looked at.
	Provisional bool `json:"provisional"`
	// Unchecked says what the plan could not ask kubespray's own files.
	Unchecked string `json:"unchecked,omitempty"`
	// Nodes describes the machines, once they have been looked at.
	Nodes []nodes.Summary `json:"nodes,omitempty"`

	// Wanted is what the machines are checked against.
	Wanted *nodes.Cluster `json:"-"`
	rules  vars.Rules
	// Live is what the nodes show of the earlier runs' work.
	Live Live `json:"-"`

	// Backups is how this run takes them.
	Backups state.Backups `json:"-"`
	// Maintenance is set for `kud maintain`.
	Maintenance Maintenance `json:"-"`

	// Uncompared names, by step, the variables and files with a lookup that kud cannot compare.
	Uncompared map[string][]string `json:"-"`

	// DeadTags are those of kubespray's features that are off.
	DeadTags []string `json:"-"`
	// Amendments are the shortcuts, by the name of kubespray's task.
	Amendments map[string]kubespray.Amendment `json:"-"`
	// Tuning is the release's.
	Tuning *kubespray.Tuning `json:"-"`

	// RegistryFolders are those of containerd's in which kubespray is to name the mirror and the registries.
	RegistryFolders []string `json:"-"`
	// ImageRepository is where the control plane's images are. It is empty when only Ansible can tell.
	ImageRepository string `json:"-"`

	// Mirror is the run's, to be stored once kubespray has it. It is nil when it holds a secret.
	Mirror        *state.Mirror `json:"-"`
	unknownMirror []change.MirrorPart
	ProxyMode     component.ProxyMode `json:"-"`
	// Volumes holds etcd's disks by host.
	Volumes map[string]nodes.Volume `json:"-"`
	// EtcdIsPod is set, with Volumes, when the kubelet starts etcd.
	EtcdIsPod bool `json:"-"`

	// Addons are those of the input, less the requirements that kubespray installs.
	Addons []addon.Addon `json:"-"`
	// Kata is nil when the run leaves Kata alone.
	Kata *state.Kata `json:"-"`
	// WebhookClass is the RuntimeClass that the webhook gives to pods.
	WebhookClass string `json:"-"`
	// NoClusterDNS is set when the cluster is not meant to have any.
	NoClusterDNS bool `json:"-"`
	// NodesRenamed is set when nodes may not go by their names in the inventory.
	NodesRenamed bool `json:"-"`
	// HelmOnNodes is set when kubespray installs helm on the control plane.
	HelmOnNodes bool   `json:"-"`
	TestImage   string `json:"-"`
	// Record is what to remember of the cluster.
	Record state.Record `json:"-"`
}

// Refused returns the plan of input that could not be read.
func Refused(name string, found finding.Findings) *Plan {
	return &Plan{
		Format: 1, Name: name, Provisional: true,
		Hosts: []inventory.Host{}, Steps: []Step{}, Settings: []Setting{}, Variables: []Variable{},
		Findings: append(finding.Findings{}, found...),
	}
}

// AnsibleVariables returns the variables of lowest and of highest precedence.
func (p *Plan) AnsibleVariables() (defaults, extra map[string]any) {
	return vars.ForAnsible(p.Variables)
}

func (p *Plan) step(name string) *Step {
	if i := slices.IndexFunc(p.Steps, func(step Step) bool { return step.Name == name }); i >= 0 {
		return &p.Steps[i]
	}
	return nil
}

// KubeVersion returns the version of Kubernetes that kubespray is given, or "" when kud cannot tell.
func (p *Plan) KubeVersion() (version string) {
	for _, v := range p.Variables {
		if text, known := hostvars.Literal(v.Value); v.Name == input.KubeVersion && known {
			version = text
		}
	}
	return version
}

// HasSystemdDriver reports whether the kubelets are known to have that cgroup driver.
func (p *Plan) HasSystemdDriver() bool { return p.Record.BuiltWith[input.KubeletDriver] == "systemd" }

// Uses reports whether the run uses an optimization.
func (p *Plan) Uses(name string) bool {
	return slices.Contains(p.Optimizations, Optimization{Name: name})
}

// DesiredVariables returns those of kud's variables whose change calls for
// another run of kubespray. What a running cluster keeps cannot change, and the
// rest steers only the run itself.
func (p *Plan) DesiredVariables() map[string]any {
	defaults, desired := p.AnsibleVariables()
	for name, value := range defaults {
		desired["default "+name] = value
	}
	for _, name := range slices.Concat(keptVariables,
		[]string{input.SystemdCgroup, vars.ReadyTries, "kube_log_level", "artifacts_dir", "credentials_dir"}) {
		delete(desired, name)
		delete(desired, "default "+name)
	}
	desired["container_manager"] = p.Runtime
	return desired
}

// Packages returns the OS packages that kubespray would install on any of the hosts, by system.
func (p *Plan) Packages() map[string][]string {
	if p.Wanted == nil {
		return nil
	}
	return p.Wanted.Packages()
}
