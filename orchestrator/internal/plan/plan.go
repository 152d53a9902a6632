// Package plan decides what a run does. It does no I/O.
package plan

import (
	"kud/inventory"
	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// Goal is the command that a plan serves.
type Goal int

// The goals.
const (
	Apply Goal = iota
	Test
	Adopt
	Backup
	Renew
	Reset
	// Inspect plans as Test does, for the commands that only look.
	Inspect
)

func (g Goal) String() string {
	return []string{"apply", "test", "adopt", "backup", "certs renew", "reset", "inspect"}[g]
}

// NeedsKubespray reports whether the command runs or reads it.
func (g Goal) NeedsKubespray() bool { return g == Apply || g == Adopt || g == Reset }

// Archive is a backup that an apply is to restore.
type Archive struct{ Path, Name, Kubernetes, Authority, Taken string }

// Input is everything that a plan depends on.
type Input struct {
	Goal      Goal
	Config    config.Config
	Folder    state.Folder
	Record    state.Record
	Release   kubespray.Release
	Inventory *inventory.Inventory
	Outline   ansible.Outline
	// Extra holds the user's -e variables, over those of cluster.yaml.
	Extra  map[string]any
	Addons []addon.Addon
	// ManifestObjects names those of the manifests.
	ManifestObjects []manifest.Ref
	// Deployed is what kud has installed in the cluster: as that says with --prune, or else as the journal does.
	Deployed []state.Deployed
	// Dropped holds what can still be found of the addons that are no longer listed.
	Dropped      []addon.Addon
	Requirements string
	Cloud        CloudInput
	KataTest     addon.Test
	// OwnCredentials is set when plain kubespray left credentials beside the inventory.
	OwnCredentials bool
	// Environment names the variables that are set in it.
	Environment []string
	// ImageTools are the programs of the controller that can pull an image.
	ImageTools []string
	// Observed is nil until the nodes have been looked at.
	Observed *Observed
	// Archive is set for `kud restore`.
	Archive *Archive
	// Foreign takes its place with --kubeconfig.
	Foreign *Foreign
	// Server is the address in that kubeconfig.
	Server     string
	HasKubectl bool
	// Thorough has the checks on nodes look closely at those that have joined, too.
	Thorough bool
	// ControllerID is this machine's machine id.
	ControllerID string
}

// Plan is what a run will do. Its JSON form is a released interface.
type Plan struct {
	Format    int              `json:"format"`
	Name      string           `json:"name"`
	Kubespray string           `json:"kubespray"`
	Runtime   string           `json:"runtime"`
	Hosts     []inventory.Host `json:"hosts"`
	Steps     []Step           `json:"steps"`
	Settings  []Setting        `json:"settings"`
	Variables []Variable       `json:"variables"`
	Findings  finding.Findings `json:"findings"`
	Levers    []Lever          `json:"levers,omitempty"`
	// Change is what differs on a living cluster.
	Change Change `json:"change"`
	// Provisional is set while the nodes have not been looked at.
	Provisional bool `json:"provisional"`
	// Nodes describes the machines, once they have been looked at.
	Nodes []nodes.Summary `json:"nodes,omitempty"`

	// Wanted is what the machines are checked against.
	Wanted *nodes.Cluster `json:"-"`
	// Live is what the nodes show of the earlier runs' work.
	Live Live `json:"-"`

	// Uncompared names, by step, the variables and files with a lookup that kud cannot compare.
	Uncompared map[string][]string `json:"-"`

	// DeadTags are those of kubespray's features that are off.
	DeadTags []string `json:"-"`

	// MirrorFolders are those of containerd's in which kubespray is to name the mirror.
	MirrorFolders []string `json:"-"`
	// ImageRepository is where the control plane's images are. It is empty when only Ansible can tell.
	ImageRepository string `json:"-"`

	// Mirror is the run's, to be stored once kubespray has it. It is nil when it holds a secret.
	Mirror *state.Mirror `json:"-"`
	// unknownMirror holds the parts of the mirror of which neither the user nor the record says anything.
	unknownMirror []mirrorPart
	ProxyMode     component.ProxyMode `json:"-"`
	// Volumes holds etcd's disks by host.
	Volumes map[string]nodes.Volume `json:"-"`
	// EtcdIsPod is set, with Volumes, when the kubelet starts etcd.
	EtcdIsPod bool `json:"-"`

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
		Hosts: []inventory.Host{}, Steps: []Step{}, Settings: []Setting{}, Variables: []Variable{}, Findings: append(finding.Findings{}, found...),
	}
}

type planner struct {
	Input
	plan  *Plan
	found *finding.Findings
	// living is set when the cluster exists; kept then holds what it was built with.
	living bool
	kept   map[string]string
	// etcd lists its members, as they will be once the plan's removals are done.
	etcd []EtcdMember
	// policyAPI is set when the API server does or will serve MutatingAdmissionPolicy.
	policyAPI bool
}

// Make plans a run. Errors are among the plan's findings.
func Make(in Input) *Plan {
	if in.Goal == Inspect {
		in.Goal = Test
	}
	plan := Refused(in.Config.Name, nil)
	plan.Kubespray, plan.Provisional = in.Release.Tag, in.Observed == nil || len(in.Observed.Silent) > 0
	plan.Hosts = append(plan.Hosts, in.Inventory.Hosts...)
	p := &planner{Input: in, plan: plan, found: &plan.Findings}

	if p.isForeign() {
		p.planForeign()
	} else {
		p.planWhole()
	}
	p.listSettings()
	p.showAddonValues()
	p.hideSecrets()
	in.Config.File.Place(plan.Findings)
	plan.Findings.Waive(in.Config.SkipChecks)
	return plan
}

func (p *planner) planWhole() {
	p.checkHosts()
	p.recallCluster()
	p.checkFixedSettings()
	p.setAddonVariables()
	p.setInstallerDefaults()
	p.chooseRuntime()
	p.setContainerdOverrides()
	p.setVersions()
	p.keepNetwork()
	p.setArtifacts()
	p.setProxy()
	p.useMirror()
	p.findImageRepository()
	p.keepDownloadsOnTheNodes()
	p.chooseCloud()
	p.chooseKata()
	p.setGates()
	p.chooseVolumes()
	p.checkAddons()
	p.applyRules()
	p.avoidDeadlocks()
	p.describeCluster()
	p.checkNodes()
	p.planChange()
	p.findPendingSettings()
	p.chooseLevers()
	p.remember()
	p.showFileVariables()
	p.listSteps()
}
