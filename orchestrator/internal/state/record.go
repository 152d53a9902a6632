package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

const (
	recordFile   = "state.json"
	recordFormat = 1
)

// Record is what kud remembers of a cluster. It holds no secret.
type Record struct {
	Format    int      `json:"format"`
	Inventory string   `json:"inventory"`
	Addresses []string `json:"addresses"`
	// EarlierInventories are those of a repeated -i that come before Inventory.
	EarlierInventories []string `json:"earlierInventories,omitempty"`
	// File is the cluster.yaml of the last apply. Where it lists the hosts, it is the Inventory too.
	File string `json:"file,omitempty"`
	// Terraform is set when the hosts come from there. Inventory then only says where their variables are.
	Terraform *Terraform `json:"terraform,omitempty"`
	// Kubeconfig and the address of its Server are set, in place of Inventory, for a cluster that kud did not build.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Server     string `json:"server,omitempty"`
	// Installed is set once kubespray has finished.
	Installed bool `json:"installed"`
	// InstallerDefaults is set for a cluster born on installer.sh's command line.
	InstallerDefaults bool   `json:"installerDefaults"`
	Kubespray         string `json:"kubespray"`
	// BuiltWith holds the kubespray variables that a running cluster keeps.
	BuiltWith map[string]string `json:"builtWith"`
	// Proxied is set when the nodes were given a proxy. Its URL may hold a password.
	Proxied bool `json:"proxied"`
	// PolicyAPI is set when the API server was born with MutatingAdmissionPolicy.
	PolicyAPI bool     `json:"policyAPI"`
	Kata      *Kata    `json:"kata,omitempty"`
	Addons    []string `json:"addons,omitempty"`
	Manifests []string `json:"manifests,omitempty"`
	// OtherAddons are installed without being listed: pulled in, or dropped and not yet pruned.
	OtherAddons []string `json:"otherAddons,omitempty"`
	AddonsDir   string   `json:"addonsDir,omitempty"`
	TestImage   string   `json:"testImage,omitempty"`
	// Mirror is the one that kubespray was last given. It is nil when that is not known.
	Mirror *Mirror `json:"mirror,omitempty"`
	// Name is the one under which the cluster was first recorded. Another admin may call it by another.
	Name string `json:"name,omitempty"`
	// AddonVersions holds those of the built-in addons, so that a newer kud's pins move none.
	AddonVersions map[string]string `json:"addonVersions,omitempty"`
	Backups       Backups           `json:"backups,omitzero"`

	Members []Member `json:"members,omitempty"`
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// Overruled holds the inventory's values of what containerd's overrides may beat. It is nil for a cluster that kud has not seen.
	Overruled map[string]string `json:"overruled,omitempty"`
}

// Backups is how a cluster's are taken.
type Backups struct {
	// Schedule is empty for a cluster that has never had a timer.
	Schedule   string   `json:"schedule,omitempty"`
	Keep       int      `json:"keep,omitempty"`
	Recipients []string `json:"recipients,omitempty"`
}

// Scheduled reports whether the etcd hosts are to have a timer.
func (b Backups) Scheduled() bool { return b.Schedule != "" && b.Schedule != config.None }

// Terraform is where the last apply read the hosts.
type Terraform struct {
	Source string `json:"source"`
	// Copy is set for standard input.
	Copy *config.OutputCopy `json:"copy,omitempty"`
}

// Kata is how Kata was installed.
type Kata struct {
	// Chart is empty when kud does not know the source: the release keeps the chart that it has.
	Chart      string   `json:"chart"`
	Version    string   `json:"version,omitempty"`
	PlainHTTP  bool     `json:"plainHTTP,omitempty"`
	Shims      []string `json:"shims"`
	ValuesFile string   `json:"valuesFile,omitempty"`
	// Elsewhere is set when its values file or its chart is on another machine. The release keeps what it has of them.
	Elsewhere bool `json:"filesElsewhere,omitempty"`
}

// Without returns it without the paths that are not at hand.
func (k *Kata) Without(isAway func(path string) bool) *Kata {
	if k == nil {
		return nil
	}
	kata := *k
	for _, path := range []*string{&kata.Chart, &kata.ValuesFile} {
		if filepath.IsAbs(*path) && isAway(*path) {
			*path, kata.Elsewhere = "", true
		}
	}
	return &kata
}

// Mirror is where a cluster's downloads and images come from. Either part may be empty.
type Mirror struct {
	Files    string `json:"files,omitempty"`
	Registry string `json:"registry,omitempty"`
}

// Record is the path of the cluster's record.
func (f Folder) Record() string { return f.Path(recordFile) }

// Load returns the cluster's record, or an empty one.
func (f Folder) Load() (Record, error) {
	var record Record
	path := f.Record()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	switch {
	case record.Format > recordFormat:
		return Record{}, finding.Refuse("state", fmt.Sprintf("%s has format %d, and this kud reads up to %d", path, record.Format, recordFormat),
			"Use the newer kud that wrote it.")
	case err == nil && record.Format < 1:
		err = errors.New("it has no format number")
	}
	if err != nil {
		return Record{}, finding.Refuse("state", fmt.Sprintf("cannot read %s: %v", path, err),
			"Restore it, or move it away: kud then reads the cluster's settings from the nodes.")
	}
	return record, nil
}

// Save replaces the cluster's record.
func (f Folder) Save(record Record) error {
	record.Format = recordFormat
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return f.save(recordFile, append(data, '\n'), 0o644)
}
