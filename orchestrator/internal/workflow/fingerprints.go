package workflow

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/fingerprint"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/toolchain"
)

// loadAll makes the plan from files, with what the journal says of each step.
func (s *session) loadAll(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	known := len(s.found)
	s.journal = s.input.Folder.LoadJournal(&s.found)
	s.plan.Findings = append(s.plan.Findings, s.found[known:]...)
	s.decide()
	return nil
}

// decide completes a new plan with which steps will run.
func (s *session) decide() {
	// A first plan has nothing to compare with, and need not read a checkout.
	compares := s.hasLooked() || (s.readOnly && len(s.journal.Steps) > 0)
	if compares = compares && (s.input.Goal == plan.Apply || s.input.Goal == plan.Adopt); compares {
		s.takeFingerprints()
	}
	s.plan.CheckSelection(s.Selection)
	s.plan.Decide(s.journal, s.fingerprints, s.selection())
	if compares || s.readOnly {
		s.plan.ChoosePlaybook(s.journal.Applied, s.applying, s.selection())
	}
}

func (s *session) selection() plan.Selection {
	selection := s.Selection
	selection.Force = selection.Force || s.input.Goal != plan.Apply
	return selection
}

// takeFingerprints comes before any step: a file that is edited during a run makes the next one differ.
func (s *session) takeFingerprints() {
	cfg := s.input.Config
	vars := &fingerprint.Variables{Inventory: s.input.Inventory, Extra: s.input.Extra, Dir: filepath.Dir(cfg.Inventory), Getenv: s.childsVariable}
	// All addons, so that a longer list of them changes nothing for kubespray.
	byPath := map[string]*fingerprint.Source{}
	for _, dir := range s.folders().WithPlaybooks() {
		maps.Copy(byPath, fingerprint.Addons(dir))
	}
	s.sources, s.fingerprints = map[string]*fingerprint.Source{}, map[string]string{}
	if !s.isForeign() {
		checkout, health := fingerprint.Checkout(toolchain.KubesprayDir(cfg.Toolchain, s.input.Release)), s.healthCheck()
		s.sources[plan.Kubespray] = checkout
		s.fingerprints[plan.Preconfigure] = fingerprint.Of(s.members(), s.plan.Record.InstallerDefaults)
		addons, own := slices.Collect(maps.Values(byPath)), s.plan.DesiredVariables()
		s.fingerprints[plan.Kubespray] = vars.Kubespray(checkout, addons, own)
		s.applying = state.NewApplied(s.members(), s.plan.Change.Servers(), vars.Each(checkout, addons, own))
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
	setUp := []any{requirements, cfg.Waived("addon-syntax")}
	for _, a := range s.input.Addons {
		step, source := plan.Addon+"/"+a.Name, cmp.Or(byPath[a.Playbook], &fingerprint.Source{})
		values := s.addonVariables()
		maps.DeleteFunc(values, func(name string, _ any) bool { return !source.Mentions(name) })
		maps.Copy(values, cfg.AddonValues[a.Name])
		s.sources[step], s.fingerprints[step] = source, vars.Addon(source, values)
		if source.Mentions("role") {
			s.fingerprints[step] = fingerprint.Of(s.fingerprints[step], requirements)
		}
		described := fingerprintOfDescriptor(a)
		s.fingerprints[step] = fingerprint.Of(s.fingerprints[step], described, cfg.Waived(addonReady), a.NeededBy == "")
		setUp = append(setUp, source.Files(), described)
	}
	s.fingerprints[plan.AddonSetup] = fingerprint.Of(setUp...)
}

func fingerprintOfDescriptor(a addon.Addon) string {
	parts, ready := fingerprint.List(a.Install, partForm), fingerprint.List(a.Ready, signalForm)
	return fingerprint.Of(parts, a.Requires, a.Namespace, a.Privileged, a.NodeLabels, ready, a.Values, fingerprint.Path(a.ValuesFile))
}

// childsVariable leaves out what kud sets anew in each run.
func (s *session) childsVariable(name string) string {
	switch name {
	case "KUD_TEST_IMAGE":
		return s.plan.TestImage
	case "PATH", "KUBECONFIG", "K8S_AUTH_KUBECONFIG", "ANSIBLE_CONFIG", "KUD_DEBUG":
		return ""
	default:
		return os.Getenv(name)
	}
}
