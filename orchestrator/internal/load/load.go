// Package load reads all that a plan depends on. It is the only package that completes the config.
package load

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/backup"
)

// Request says which cluster to load, and for what.
type Request struct {
	Goal   plan.Goal
	Config config.Config
	// Findings are those about the command line and the environment.
	Findings finding.Findings
	Secrets  *redact.Secrets
	Work     workdir.Dir
	// Archive is the backup to write or, in an apply, to restore.
	Archive string
	// Lock is nil for a command that stays out of KUD_ROOT and off the network.
	Lock func(state.Folder) error
	// Note tells of a download.
	Note func(string)
}

// Cluster is what was read.
type Cluster struct {
	plan.Input
	// Findings are those made before the planner's.
	Findings  finding.Findings
	Ansible   ansible.Runner
	Manifests []manifest.Object
	// Backup is nil unless one is to be restored.
	Backup *backup.Opened

	request Request
	// assumedRelease is the kubespray for a cluster that has no record of one.
	assumedRelease string
}

// Locate finds the cluster's name, folder and record. The faults of a cluster.yaml are among its findings, so that a
// command that needs only the folder can go on without the file's secrets. It returns what it has beside an error.
func Locate(request Request) (*Cluster, error) {
	c := &Cluster{Input: plan.Input{Goal: request.Goal, Config: request.Config}, Findings: slices.Clone(request.Findings), request: request}
	cfg := &c.Config
	cfg.AskedMirror = cfg.Mirror
	err := locate(&c.Input, &c.Findings, request)
	registerSecrets(request.Secrets, c.Input)
	c.recallMirror()
	return c, err
}

// Read reads every file. It goes on after a finding for as long as it can, so that all show at once.
// Where it cannot, the error is a Refusal, and the cluster's findings have all that is known.
func Read(ctx context.Context, request Request) (*Cluster, error) {
	request.Findings = slices.Concat(request.Findings, request.Config.Validate())
	c, err := Locate(request)
	if err == nil {
		err = c.read(ctx)
	}
	refusal, _ := errors.AsType[finding.Refusal](err)
	c.Config.File.Place(refusal)
	c.Config.File.Place(c.Findings)
	c.Findings = append(c.Findings, refusal...)
	return c, err
}

func (c *Cluster) read(ctx context.Context) (err error) {
	cfg, request := &c.Config, c.request
	if c.Backup, err = checkCommand(&c.Input, &c.Findings, request); err != nil {
		return err
	} else if c.Backup != nil {
		c.assumedRelease = c.Backup.Shared.Record.Kubespray
	}
	if c.Goal == plan.Adopt {
		// These are not in effect yet, whatever cluster.yaml says.
		cfg.Gates, cfg.Kata.Enabled, cfg.Webhook.Permanent, cfg.Addons = nil, nil, false, []string{}
	}
	forgetMissingKataFiles(&c.Input, &c.Findings)
	c.Release = chooseRelease(c.Input, c.assumedRelease, &c.Findings)
	c.Manifests = readManifests(&c.Input, &c.Findings)
	findAddons(&c.Input, request, &c.Findings)
	if cfg.File.Broken {
		return finding.Refusal{}
	}
	if c.Ansible.WorkDir = string(request.Work); c.IsExternal() {
		err = c.readExternal(ctx)
	} else if err = c.ReadHosts(ctx); err == nil {
		checkSameCluster(c.Input, request.Config.Name != "", &c.Findings)
	}
	if err != nil {
		return err
	}
	c.Cloud = readCloud(cfg, request, &c.Findings)
	checkFile(c.Input, &c.Findings)
	return nil
}

// IsExternal reports whether the cluster is reached by a kubeconfig alone.
func (c *Cluster) IsExternal() bool { return c.Config.Kubeconfig != "" }

// ReadHosts has Ansible read the inventory and the extra variables.
func (c *Cluster) ReadHosts(ctx context.Context) error {
	if err := c.FindAnsible(ctx); err != nil {
		return err
	}
	return readInventory(ctx, &c.Input, &c.Ansible, c.request, &c.Findings)
}

// readExternal needs Ansible only for a playbook, which gets the inventory if there is one.
func (c *Cluster) readExternal(ctx context.Context) (err error) {
	if c.Server, err = checkSameServer(c.Input); err != nil {
		return err
	}
	c.Inventory, c.HasKubectl = &inventory.Inventory{}, process.OnPath("kubectl")
	switch {
	case !slices.ContainsFunc(slices.Concat(c.Addons, c.Dropped), addon.Addon.HasPlaybook):
		return nil
	case c.Config.Inventory != "":
		return c.ReadHosts(ctx)
	}
	if err := c.FindAnsible(ctx); err != nil {
		return err
	}
	return readVariables(ctx, &c.Input, &c.Ansible, c.request.Secrets)
}

// FindAnsible prefers any Ansible at hand, so that a typo shows before a download.
func (c *Cluster) FindAnsible(ctx context.Context) error {
	bin, err := toolchain.FindAnsible(c.Config.Toolchain)
	if err != nil && c.request.Lock != nil && c.Config.Toolchain.AnsibleDir == "" {
		if c.Findings.Err() != nil {
			return finding.Refusal{}
		}
		var tools toolchain.Toolchain
		tools, err = toolchain.Ensure(ctx, c.Config.Toolchain, c.Release, c.request.Note)
		bin = tools.AnsibleBin
	}
	if err == nil {
		c.Ansible, err = newAnsible(bin, c.Config, c.request)
	}
	return err
}

// Recall goes by another record than the folder's, and repeats the choices that rest on it.
// assumedRelease is for a cluster that kud did not build.
func (c *Cluster) Recall(record state.Record, assumedRelease string) {
	var found finding.Findings
	c.Record, c.assumedRelease = record, cmp.Or(assumedRelease, c.assumedRelease)
	c.recallMirror()
	c.Release = chooseRelease(c.Input, c.assumedRelease, &found)
	findAddons(&c.Input, c.request, &found)
	refusal, _ := errors.AsType[finding.Refusal](found.Err()) // the rest was said the first time
	c.Findings = append(c.Findings, refusal...)
}

// Observe adds what the nodes showed.
func (c *Cluster) Observe(observed *plan.Observed) {
	id, _ := os.ReadFile("/etc/machine-id") // a machine without one is no node
	c.Observed, c.ControlNodeID = observed, strings.TrimSpace(string(id))
	c.recallMirror()
}

// Forget drops a record that has proven to be another cluster's.
func (c *Cluster) Forget() {
	c.Record = state.Record{}
	c.recallMirror()
}

// recallMirror completes the mirror that is asked for with the one that the cluster has.
func (c *Cluster) recallMirror() {
	c.Config.Mirror = c.Config.AskedMirror.Or(c.KnownMirror())
	c.Config.Toolchain.Mirror = c.Config.Mirror
}

// Plan makes the plan from what is known so far, with every finding in its place.
func (c *Cluster) Plan() *plan.Plan {
	p := plan.Make(c.Input)
	if c.Config.AllInOne {
		p.Record.Inventory = allInOne
	}
	c.PlaceInInventory(p.Findings)
	p.Findings = slices.Concat(c.Findings, checkKata(c.Input, p.Kata, c.request.Secrets), p.Findings)
	if p.Findings == nil {
		p.Findings = finding.Findings{}
	}
	return p
}

// PlaceInInventory gives findings their lines in the inventory and its variable files.
func (c *Cluster) PlaceInInventory(findings finding.Findings) {
	if !c.IsExternal() {
		placeInInventory(c.Input, findings)
	}
}
