package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// load reads every file that the plan depends on, and makes the plan. It goes
// on after a finding for as long as it can, so that all show at once.
func (s *session) load(ctx context.Context) (err error) {
	defer func() { s.placeFindings(err) }()
	s.found = append(s.found, s.Config.Validate()...)
	if err := s.makeWorkDir(); err != nil {
		return err
	}
	if err := s.locate(); err != nil {
		return err
	}
	if goal := s.input.Goal; (goal != plan.Apply && goal != plan.Test) || s.Archive != "" {
		s.checkBackupPath()
		if err := cmp.Or(s.refuseForeign(goal.String()), s.openBackup()); err != nil {
			return err
		}
	}
	if cfg := &s.input.Config; s.input.Goal == plan.Adopt {
		// These are not in effect yet, whatever cluster.yaml says.
		cfg.Gates, cfg.Kata.Enabled, cfg.Webhook.Permanent, cfg.Addons = nil, nil, false, []string{}
	}
	s.recallMirror()
	s.forgetMissingKataFiles()
	s.chooseRelease()
	s.readManifests()
	s.findAddons()
	if s.Config.File.Broken {
		return finding.Refusal{}
	}
	load := s.loadHosts
	if s.isForeign() {
		load = s.loadForeign
	}
	if err := load(ctx); err != nil {
		return err
	}
	s.readCloud()
	s.checkFile()
	s.placeFindings(nil)
	s.makePlan()
	if found := checkKataChart(s.Config.Kata.Chart); len(found) > 0 && s.plan.Kata != nil && s.input.Goal == plan.Apply {
		s.found = append(s.found, found...)
		s.placeFindings(nil)
		s.makePlan()
	}
	if kata := s.plan.Kata; kata != nil && kata.ValuesFile != "" {
		values, err := helm.ReadValues(kata.ValuesFile)
		if s.Secrets.AddVariables(values); err != nil {
			s.found.Refuse("kata-values", fmt.Sprintf("cannot read Kata's values: %v", err), "Correct the file, or its path.")
			s.placeFindings(nil)
			s.makePlan()
		}
	}
	return nil
}

func (s *session) loadHosts(ctx context.Context) error {
	if err := s.findAnsible(ctx); err != nil {
		return err
	}
	if err := s.readInventory(ctx); err != nil {
		return err
	}
	s.checkSameCluster()
	return nil
}

func (s *session) chooseRelease() {
	cfg := s.Config.Toolchain
	if cfg.KubesprayDir == "" {
		recorded := s.input.Record.Kubespray
		if !s.input.Record.Installed {
			recorded = s.ownRelease
		}
		// Where none is needed, the checkout that built the cluster may be gone.
		if !s.input.Goal.NeedsKubespray() && recorded != "" {
			s.input.Release = kubespray.Lookup(recorded)
			return
		}
		s.input.Release = kubespray.Choose(cfg.KubesprayVersion, recorded, &s.found)
		return
	}
	s.input.Release = kubespray.Inspect(cfg.KubesprayDir, &s.found)
	if tag := s.input.Release.Tag; tag != "" && cfg.KubesprayVersion != "" && kubespray.Lookup(cfg.KubesprayVersion).Tag != tag {
		s.found.Add(finding.Warning, "kubespray-version",
			fmt.Sprintf("the checkout %s holds kubespray %s, so the version %s is ignored", cfg.KubesprayDir, tag, cfg.KubesprayVersion),
			"Give only one of KUBESPRAY_DIR (kubespray.dir) and KUBESPRAY_VERSION (kubespray.version).")
	}
}

func (s *session) findAddons() {
	cfg, record := &s.input.Config, s.input.Record
	// installer.sh's command line always names its addons in full.
	if cfg.Addons == nil && !cfg.Installer {
		cfg.Addons = record.Addons
	}
	if cfg.Prune && cfg.Addons == nil && cfg.Manifests == nil && s.isForeign() {
		s.found.Refuse("prune", "--prune would remove every addon, and this run has no list of them", plan.ListAddonsHint)
	}
	cfg.AddonsDir = cmp.Or(cfg.AddonsDir, record.AddonsDir)
	cfg.Tests.Image = cmp.Or(cfg.Tests.Image, record.TestImage)

	folders := s.folders()
	folders.Installed = record.AddonVersions
	s.input.Addons = folders.Find(cfg.Addons, cfg.File, &s.found)
	s.input.Dropped = folders.Find(s.input.DroppedAddons(), cfg.File, &finding.Findings{}) // their files may be gone
	s.input.Dropped = slices.DeleteFunc(s.input.Dropped, func(a addon.Addon) bool { return a.NeededBy != "" })
	for _, a := range s.input.Addons {
		values, err := helm.ReadValues(cmp.Or(a.ValuesFile, os.DevNull))
		if err != nil {
			s.found.Refuse("addon", fmt.Sprintf("the addon %q: cannot read its values: %v", a.Name, err), "Correct the file, or its path.")
		}
		s.Secrets.AddVariables(values)
		s.Secrets.AddVariables(a.Kubespray)
		for _, part := range a.Install {
			s.Secrets.AddVariables(part.Values)
		}
	}
	s.input.Requirements = folders.Requirements()
	s.input.KataTest = addon.Test{Name: "kata", Script: s.workPath("tests", "kata.sh")}
}

// findAnsible prefers any Ansible at hand, so that a typo shows before a download.
func (s *session) findAnsible(ctx context.Context) error {
	bin, err := toolchain.FindAnsible(s.Config.Toolchain)
	if err != nil && !s.readOnly && s.Config.Toolchain.AnsibleDir == "" {
		if s.found.Err() != nil {
			return finding.Refusal{}
		}
		err = s.ensureToolchain(ctx)
		bin = s.tools.AnsibleBin
	}
	if err != nil {
		return err
	}
	// The user's own ansible.cfg has no say in the run, so it has none here.
	s.ansible = ansible.Runner{
		Bin: bin, WorkDir: s.workDir, Config: s.workPath("ansible.cfg"),
		Callbacks: s.workPath("playbooks", "callback_plugins"), Verbose: s.Config.Debug,
	}
	return errors.Join(os.WriteFile(s.ansible.Config, nil, 0o600), s.useVault())
}

func (s *session) readInventory(ctx context.Context) (err error) {
	if err := s.readPDF(); err != nil {
		return err
	}
	if s.input.Extra, err = s.ansible.UseExtraVars(ctx, s.Config.ExtraVars); err != nil {
		return err
	}
	if err := s.useFileVariables(); err != nil {
		return err
	}
	if s.input.Inventory, err = s.useHosts(ctx); err != nil {
		return err
	}
	if err := s.takeOutline(); err != nil {
		return err
	}
	s.Secrets.AddVariables(s.input.Extra)
	for _, host := range slices.Concat(s.input.Inventory.Hosts, s.input.Outline.Others) {
		s.Secrets.AddVariables(host.Vars)
	}
	s.input.ImageTools = slices.DeleteFunc([]string{"docker", "nerdctl", "crictl"}, func(tool string) bool { return !onPath(tool) })
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value != "" {
			s.input.Environment = append(s.input.Environment, name)
		}
	}
	s.input.OwnCredentials = slices.ContainsFunc(besideInventories(s.input.Config, "credentials"), func(credentials string) bool {
		return state.Exists(credentials) && credentials != s.input.Folder.Path("credentials")
	})
	return nil
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
