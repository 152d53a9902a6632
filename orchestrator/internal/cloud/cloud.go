// Package cloud reads a cloud's descriptor, and what the user gave for it, into a controller, a CSI driver and their Secrets.
package cloud

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

// The names under which the cluster keeps track of a cloud's parts. No addon can have one.
const (
	SecretsName    = "cloud/secrets"
	ControllerName = "cloud/controller"
	CSIName        = "cloud/csi"
)

const (
	// Taint is on a node from its birth until the controller has found its machine.
	Taint = "node.cloudprovider.kubernetes.io/uninitialized"
	// DefaultClass is the annotation of the default StorageClass.
	DefaultClass = "storageclass.kubernetes.io/is-default-class"

	custom = "custom"
)

// Provider is an external cloud provider.
type Provider struct {
	Name string
	// Nodes says how the cloud finds a node's machine, and NodeNames matches the names with which it can.
	Nodes, NodeNames string
	Controller       *Component
	// CSI is nil when storage is the user's own.
	CSI     *Component
	Secrets []Secret
	// Hidden holds the values that must not be shown.
	Hidden []string
	// Lacks holds what is wrong with the credentials. Only an installation needs them.
	Lacks finding.Findings
}

type loader struct {
	descriptor
	*Provider
	cfg   *config.Config
	found *finding.Findings
	// open holds what any template may use, and all what only those of Secrets may.
	open, all map[string]string
}

// Load returns nil for a cluster without an external provider, and for one whose cloud is unknown.
func Load(clouds fs.FS, cfg *config.Config, found *finding.Findings) *Provider {
	l := &loader{Provider: &Provider{Name: cfg.CloudName()}, cfg: cfg, found: found}
	if !l.checkName(namesIn(clouds)) || !cfg.Cloud.External {
		return nil
	}
	var err error
	if l.descriptor, err = readDescriptor(clouds, l.Name); err != nil {
		l.refuse("name", fmt.Sprintf("the descriptor of %s: %v", l.Name, err), "This is a bug in kud.")
		return nil
	}
	l.Provider.Nodes, l.Provider.NodeNames = l.descriptor.Nodes, l.descriptor.NodeNames
	l.readVariables()
	l.Provider.Controller = l.component(ControllerName, l.descriptor.Controller, cfg.Cloud.Controller)
	if !cfg.Cloud.OwnStorage {
		l.Provider.CSI = l.component(CSIName, l.descriptor.CSI, cfg.Cloud.CSI)
	}
	l.makeSecrets()
	return l.Provider
}

// Components returns the controller, and the driver if there is one.
func (p *Provider) Components() []*Component {
	return slices.DeleteFunc([]*Component{p.Controller, p.CSI}, func(c *Component) bool { return c == nil })
}

// checkName minds Terraform's name only where a controller is to run: its output may name any provider.
func (l *loader) checkName(known []string) bool {
	choose := fmt.Sprintf("Set cloud.name to one of %s. With %s you give the controller and the CSI driver.", strings.Join(known, ", "),
		custom)
	switch given := l.cfg.Cloud; {
	case slices.Contains(known, l.Name):
		return true
	case given.Name != "":
		if nearest := finding.Nearest(strings.ToLower(given.Name), known); nearest != "" {
			choose = "Did you mean " + nearest + "? " + choose
		}
		l.refuse("name", fmt.Sprintf("unknown cloud %q", given.Name), choose)
	case given.External && l.Name != "":
		l.refuse("external", fmt.Sprintf("kud has no controller for %q, the provider in Terraform's output", l.Name), choose)
	case given.External:
		l.refuse("external", "cloud.external asks for a cloud controller manager, but nothing says of which cloud", choose)
	}
	return false
}

func (l *loader) refuse(key, message, hint string) {
	*l.found = append(*l.found,
		l.cfg.CloudFinding(key, finding.Finding{Check: "cloud", Severity: finding.Error, Final: true, Message: message, Hint: hint}))
}

// lack takes the line 0 for what the file does not mention.
func (l *loader) lack(line int, message, hint string) {
	l.Lacks = append(l.Lacks, l.cfg.CloudFinding("", finding.Finding{
		Check: "cloud-credentials", Severity: finding.Error, Final: true, Line: line, Message: message, Hint: hint,
	}))
}

// clusterName goes into flags and the names of the cloud's resources.
func (l *loader) clusterName() string {
	if name := l.cfg.Terraform.ClusterName; config.SafeName(name) {
		return name
	}
	return cmp.Or(l.cfg.Name, "kubernetes")
}
