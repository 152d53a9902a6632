// Package addon finds addons, puts them in order, and runs test scripts.
package addon

import (
	"strings"
	"time"
)

// Addon is something to install after the cluster is built, and the scripts that test it.
type Addon struct {
	Name string
	Descriptor
	// File is the descriptor's. It is empty for a playbook of KUD's time, and for an entry of cluster.yaml alone.
	File     string
	BuiltIn  bool
	Playbook string
	Tests    []Test
	// NeededBy names the addon that pulled this one in, unless the user listed it.
	NeededBy string
	// Values are the user's, for the charts. ValuesFile lies beneath them.
	Values     map[string]any
	ValuesFile string
	// FileValues holds what the planner needs of ValuesFile, which it cannot read.
	FileValues map[string]any
	// PatchFile holds the user's patches for the manifests.
	PatchFile string
}

// Descriptor is the file addon.yaml, in the format kud/v1. The tags named doc are its reference in the manual.
type Descriptor struct {
	APIVersion  string   `yaml:"apiVersion" doc:"Required: kud/v1."`
	Kind        string   `yaml:"kind" doc:"Required: Addon."`
	Description string   `yaml:"description" doc:"One line for kud addons list."`
	Version     string   `yaml:"version" doc:"The pinned version. $VERSION anywhere in the file is replaced by it, or by the one in cluster.yaml."`
	Kubernetes  string   `yaml:"kubernetes" doc:"A range of minor versions, such as >=1.32 <1.37."`
	Requires    []string `yaml:"requires" doc:"The addons to install first."`
	RanForReal  bool     `yaml:"ranForReal" doc:"The pinned version has passed its test in a cluster. kud addons list shows this."`

	Kubespray   map[string]any    `yaml:"kubespray" doc:"kubespray variables that it needs. Your own values override them. They stay until the addon is pruned."`
	KubesprayIf []Conditional     `yaml:"kubesprayIf" doc:"Variables that it needs only in some clusters."`
	Conflicts   map[string]string `yaml:"conflicts" doc:"Variables, each with the value at which kubespray installs the same thing. That installation then satisfies the addons that require this one."`
	Hosts       []HostCheck       `yaml:"hosts" doc:"What each worker should have."`
	NeedsWorker bool              `yaml:"needsWorker" doc:"Some of its pods do not tolerate the control plane's taint. A cluster with no worker is then an error, unless the user gives tolerations or patches."`
	Ranges      []Range           `yaml:"ranges" doc:"The addresses that it hands out, which the cluster must not use."`
	Images      []string          `yaml:"images" doc:"The images that it runs, for kud addons show and for bundles."`

	Namespace  string                       `yaml:"namespace" doc:"Where it goes."`
	Privileged bool                         `yaml:"privileged" doc:"Pod Security admits any pod in that namespace."`
	NodeLabels map[string]map[string]string `yaml:"nodeLabels" doc:"Labels for the nodes, under the role control-plane or worker."`
	Install    []Part                       `yaml:"install" doc:"Charts and manifests, in order. Each is ready before the next is installed."`
	Ready      []Signal                     `yaml:"ready" doc:"Further signs of readiness. At least one such object must be in the addon's namespace, and all must match."`
	Timeout    time.Duration                `yaml:"timeout" doc:"The timeout of each wait, in place of --addon-timeout."`
}

// Conditional holds variables that the addon needs only where kubespray's have certain values.
type Conditional struct {
	When map[string]string `yaml:"when" doc:"Values of kubespray's variables."`
	Set  map[string]any    `yaml:"set" doc:"The variables to set then."`
	Why  string            `yaml:"why" doc:"What goes wrong without them."`
}

// HostCheck is something that the workers should have.
type HostCheck struct {
	Path     string `yaml:"path" doc:"A file, with wildcards."`
	CPUs     int    `yaml:"cpus" doc:"A number of CPUs."`
	Required bool   `yaml:"required" doc:"A lack is an error, and not just a warning."`
	Hint     string `yaml:"hint" doc:"What to tell the user."`
}

// Part is a chart or a manifest.
type Part struct {
	Chart       string         `yaml:"chart" doc:"An OCI reference, the URL of an archive, a path from the addon's folder, or a name in repo."`
	Repo        string         `yaml:"repo" doc:"The URL of the chart's repository."`
	Version     string         `yaml:"version" doc:"The chart's version."`
	Release     string         `yaml:"release" doc:"The Helm release. The default is the addon's name."`
	Values      map[string]any `yaml:"values" doc:"The chart's values."`
	PlainHTTP   bool           `yaml:"plainHTTP" doc:"Fetch an OCI chart without TLS."`
	ImageValues []string       `yaml:"imageValues" doc:"For bundles: the paths of values that name images which only an operator starts."`

	Manifest      string            `yaml:"manifest" doc:"A file or a folder, from the addon's folder; or a URL."`
	Images        map[string]string `yaml:"images" doc:"For a manifest: each image to replace, and its replacement."`
	ValuesInto    string            `yaml:"valuesInto" doc:"For a manifest: the kind whose spec takes the user's values."`
	Patches       []map[string]any  `yaml:"patches" doc:"Patches for the manifest's objects."`
	ReadyWithNext bool              `yaml:"readyWithNext" doc:"Wait for this part only after the next is installed, such as the server of its webhook."`

	SHA256 string `yaml:"sha256" doc:"The checksum of a URL, required without TLS. It is dropped when another version changes the URL."`
	// Login comes from cluster.yaml, and has no bearing on what is installed.
	Login Login `yaml:"-" json:"-"`
}

// Login opens a registry, a repository or a web server.
type Login struct{ Username, Password string }

// Source returns where the part comes from.
func (p Part) Source() string { return p.Chart + p.Manifest }

// Local reports whether the source is a path.
func (p Part) Local() bool { return p.Repo == "" && !strings.Contains(p.Source(), "://") }

// IsURL reports whether the source is a single download.
func (p Part) IsURL() bool {
	return strings.HasPrefix(p.Source(), "http://") || strings.HasPrefix(p.Source(), "https://")
}

// IsOCI reports whether the source is a chart in a registry.
func (p Part) IsOCI() bool {
	return strings.HasPrefix(p.Chart, "oci://") && !strings.ContainsAny(p.Chart, " \t")
}

// Signal is a sign of readiness that the API server shows. With no name, it is about every object of its kind, and there must be one.
type Signal struct {
	APIVersion string `yaml:"apiVersion" doc:"The objects' API version."`
	Kind       string `yaml:"kind" doc:"Their kind."`
	Name       string `yaml:"name" doc:"The name of one. The default is all."`
	Label      string `yaml:"label" doc:"A label selector."`
	Condition  string `yaml:"condition" doc:"A condition that must be true."`
	Field      string `yaml:"field" doc:"In place of condition: a path with dots."`
	Equals     string `yaml:"equals" doc:"The value that field must have."`
}

// Test is a bash script. Script is empty when the addon brings none.
type Test struct {
	Name   string
	Script string
	Args   []string
}

// HasPlaybook reports whether Ansible installs a part of it.
func (a Addon) HasPlaybook() bool { return a.Playbook != "" }
