package workflow

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// takeFingerprints comes before any step: a file that is edited during a run makes the next one differ.
func (s *session) takeFingerprints(ctx context.Context) {
	cfg := s.input.Config
	vars := &fingerprint.Variables{Inventory: s.input.Inventory, Extra: s.input.Extra, Dir: filepath.Dir(cfg.Inventory), Getenv: s.childsVariable}
	// All addons, so that a longer list of them changes nothing for kubespray.
	byPath := map[string]*fingerprint.Source{}
	for _, dir := range s.folders().WithPlaybooks() {
		maps.Copy(byPath, fingerprint.Addons(dir))
	}
	s.sources, s.fingerprints = map[string]*fingerprint.Source{}, map[string]string{}
	lookups := &lookups{
		plan: s.plan, journal: &s.journal, folder: s.input.Folder, hosts: s.members(),
		playbook: s.workPath("playbooks", "lookups.yml"), config: s.workPath("ansible.cfg"), uncompared: map[string][]string{},
	}
	if !s.isForeign() {
		dir := toolchain.KubesprayDir(cfg.Toolchain, s.input.Release)
		checkout, health := fingerprint.Checkout(dir), s.healthCheck()
		s.sources[plan.Kubespray] = checkout
		s.fingerprints[plan.Preconfigure] = fingerprint.Of(s.members(), s.plan.Record.InstallerDefaults)
		addons, own := slices.Collect(maps.Values(byPath)), s.plan.DesiredVariables()
		version1, each := vars.Kubespray(checkout, addons, own), vars.Each(checkout, addons, own)
		scope, known := vars.KubesprayLookups(dir, checkout, addons)
		drift := lookups.ofKubespray(ctx, s.ansible, scope, known, version1)
		drift.Each(each, s.members())
		s.fingerprints[plan.Kubespray] = drift.Step(version1)
		s.applying = state.NewApplied(s.members(), s.plan.Change.Servers(), each)
		s.fingerprints[plan.EtcdVolume] = fingerprint.Of(fingerprint.Map(s.plan.Volumes, volumeForm), s.plan.EtcdIsPod)
		s.fingerprints[plan.FeatureGates] = s.fingerprints[plan.Kubespray]
		s.fingerprints[plan.Health] = fingerprint.Of(health.Members, health.Image, health.Proofs())
	}
	s.fingerprintCloud()
	s.fingerprintMachines()
	var contents []any
	for _, object := range s.manifests {
		contents = append(contents, object.Content)
	}
	s.fingerprints[plan.Manifests] = fingerprint.Of(contents...)
	if kata := s.plan.Kata; kata != nil {
		s.fingerprints[plan.Kata] = fingerprint.Of(kataForm(*kata), fingerprint.Path(kata.ValuesFile), fingerprint.Path(kata.Chart))
		s.fingerprints[plan.KataChartPull] = s.fingerprints[plan.Kata]
	}
	requirements := fingerprint.Path(s.input.Requirements)
	setUp, scopes := []any{requirements, cfg.Waived("addon-syntax")}, map[string]ansible.LookupScope{}
	for _, a := range s.input.Addons {
		step, source := plan.Addon+"/"+a.Name, cmp.Or(byPath[a.Playbook], &fingerprint.Source{})
		values := s.addonVariables()
		maps.DeleteFunc(values, func(name string, _ any) bool { return !source.Mentions(name) })
		maps.Copy(values, cfg.AddonValues[a.Name])
		s.sources[step], s.fingerprints[step] = source, vars.Addon(source, values)
		if hasPlaybook(a) {
			if scope := vars.AddonLookups(a.Playbook, source, values); scope.Files != nil {
				scopes[step] = scope
			}
		}
		if source.Mentions("role") {
			s.fingerprints[step] = fingerprint.Of(s.fingerprints[step], requirements)
		}
		described := fingerprintOfDescriptor(a)
		s.fingerprints[step] = fingerprint.Of(s.fingerprints[step], described, cfg.Waived(addonReady), a.NeededBy == "")
		setUp = append(setUp, source.Files(), described)
	}
	s.fingerprints[plan.AddonSetup] = fingerprint.Of(setUp...)
	lookups.ofAddons(ctx, s.addonRunner, scopes, s.fingerprints)

	cfg.File.Place(lookups.found)
	lookups.found.Waive(cfg.SkipChecks)
	s.plan.Findings, s.plan.Uncompared = append(s.plan.Findings, lookups.found...), lookups.uncompared
	s.unshared = s.unshared || lookups.filled
	if len(lookups.found) > 0 && !s.isForeign() {
		s.placeInInventory()
	}
}

func fingerprintOfDescriptor(a addon.Addon) string {
	parts, ready := fingerprint.List(a.Install, partForm), fingerprint.List(a.Ready, signalForm)
	return fingerprint.Of(parts, a.Requires, a.Namespace, a.Privileged, a.NodeLabels, ready, a.Values, fingerprint.Path(a.ValuesFile))
}

// childsVariable leaves out what kud sets anew in each run.
func (s *session) childsVariable(name string) string {
	switch {
	case name == "KUD_TEST_IMAGE":
		return s.plan.TestImage
	case slices.Contains(perRunEnvironment, name):
		return ""
	default:
		return os.Getenv(name)
	}
}
