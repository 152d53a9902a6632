// Package addons fetches and installs the addons: their charts, manifests and playbooks.
package addons

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// Steps is all that they need.
type Steps struct {
	Addons    []addon.Addon
	Plan      *plan.Plan
	Playbooks Playbooks
	API       cluster.Connector
	Store     *cluster.Store
	Objects   *cluster.Objects
	Inputs    *cluster.Inputs
	Fetcher   *deploy.Fetcher
	Options   deploy.Options

	fingerprints map[string]string
}

func stepOf(a addon.Addon) string { return plan.Addon + "/" + a.Name }

// Setup shows a wrong source or playbook before kubespray's minutes.
func (s *Steps) Setup() engine.Work {
	return engine.Work{
		Fingerprint: s.fingerprint(plan.AddonSetup),
		Run: func(ctx context.Context, out *engine.Output) (faults error) {
			for _, step := range s.Plan.Steps {
				if plan.Kind(step.Name) == plan.Addon && step.Decision == plan.Run {
					_, err := s.Fetcher.Addon(ctx, step.Addon)
					faults = errors.Join(faults, err)
				}
			}
			if faults != nil {
				return faults
			}
			return s.Playbooks.prepare(ctx, s.Addons, out)
		},
		Verify: func(context.Context, *engine.Output) (fault string, _ error) {
			if s.Playbooks.Requirements != "" && !state.Exists(s.Store.Folder.Path("galaxy")) && slices.ContainsFunc(s.Addons, addon.Addon.HasPlaybook) {
				fault = "the Galaxy roles are gone"
			}
			return fault, nil
		},
	}
}

// Install installs the step's addon, and waits until it serves.
func (s *Steps) Install(step plan.Step) engine.Work {
	a := step.Addon
	return engine.Work{
		Fingerprint: s.fingerprint(step.Name),
		Run: cluster.Connected(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) error {
			return s.install(ctx, client, a, out)
		}),
		Preview: cluster.Previewed(s.API, func(ctx context.Context, client *kube.Client, masker diff.Masker, out *engine.Output) (diff.Changes, error) {
			return s.preview(ctx, s.Options.On(client, out), a, masker)
		}),
		Verify: cluster.Checked(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) (fault string, err error) {
			if a.HasPlaybook() {
				if fault, err = s.Objects.Missing(ctx, client, step.Name); fault == "" && err == nil && !s.Options.NoWait {
					fault, err = cluster.WorkloadFault(ctx, client, s.Store.Journal().Entry(step.Name).Objects)
				}
			}
			if fault != "" || err != nil {
				return fault, err
			}
			return s.Options.On(client, out).Verify(ctx, a.Name)
		}),
	}
}

// preview fetches for itself, since Helm alters a chart as it renders it.
func (s *Steps) preview(ctx context.Context, target deploy.Cluster, a addon.Addon, masker diff.Masker) (changes diff.Changes, err error) {
	fetched, err := deploy.NewFetcher(s.Fetcher.Mirror, s.Fetcher.Charts).Addon(ctx, a)
	if err == nil {
		changes, err = target.Preview(ctx, fetched, masker)
	}
	if a.HasPlaybook() {
		changes = append(changes, diff.Change{Kind: diff.Task, Target: stepOf(a), Cause: diff.Config, Note: "its playbook runs, which kud cannot preview"})
	}
	return changes, err
}

// install takes for the addon's own objects those that appear while it runs, and those that its playbook names.
func (s *Steps) install(ctx context.Context, client *kube.Client, a addon.Addon, out *engine.Output) error {
	fetched, err := s.Fetcher.Addon(ctx, a)
	if err != nil {
		return err
	}
	step := stepOf(a)
	entry := s.Store.Journal().Entry(step)
	if entry.Before == nil {
		if entry.Before, err = s.Objects.List(ctx, client); err == nil {
			err = s.Store.Note(func(journal *state.Journal) { journal.Amend(step, func(e *state.Entry) { e.Before = entry.Before }) })
		}
		if err != nil {
			return err
		}
	}
	made := func(object string) bool {
		return !cluster.Has(entry.Before, object) || cluster.Has(entry.Objects, object)
	}
	runPlaybook := func() ([]manifest.Ref, error) {
		if err := s.Playbooks.Run(ctx, client, a, out); err != nil {
			return nil, err
		}
		present, err := s.Objects.List(ctx, client)
		return awaited(present, made), err
	}
	err = kata.Exempt(ctx, client, func() error { return s.Options.On(client, out).Install(ctx, fetched, runPlaybook) }, func(namespace string) {
		out.Notef("the new namespace %s got the label %s, so that its pods are never moved into Kata", namespace, kata.SkipLabel)
	})
	if err != nil {
		return err
	}
	named := s.source(a).Words()
	err = s.Objects.Note(ctx, client, step, func(object string) bool {
		return made(object) || (named[path.Base(object)] && !s.Objects.BelongsToAnother(object, step))
	})
	if err == nil && a.HasPlaybook() {
		err = s.Options.On(client, out).NotePlaybook(ctx, a.Name, s.Store.Journal().Entry(step).Objects)
	}
	return err
}

// awaited returns the definitions, webhooks and workloads among the objects that a playbook made.
func awaited(present []string, made func(object string) bool) (refs []manifest.Ref) {
	for _, object := range present {
		ref, is := kube.Extension(object)
		if !is {
			ref, is = kube.Workload(object)
		}
		if is && made(object) {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (s *Steps) source(a addon.Addon) *fingerprint.Source {
	return cmp.Or(s.Inputs.Playbooks()[a.Playbook], &fingerprint.Source{})
}

// fingerprint takes those of all steps at once, since one run of Ansible evaluates all their lookups.
func (s *Steps) fingerprint(step string) func(context.Context) string {
	return func(ctx context.Context) string {
		if s.fingerprints == nil {
			s.fingerprints = s.takeFingerprints(ctx)
		}
		return s.fingerprints[step]
	}
}

func (s *Steps) takeFingerprints(ctx context.Context) map[string]string {
	vars, requirements := s.Inputs.Variables, fingerprint.Path(s.Playbooks.Requirements)
	digests, scopes, setUp := map[string]string{}, map[string]ansible.LookupScope{}, []any{requirements, s.Playbooks.SkipSyntax}
	for _, a := range s.Addons {
		source, values := s.source(a), s.Playbooks.variables()
		maps.DeleteFunc(values, func(name string, _ any) bool { return !source.Mentions(name) })
		maps.Copy(values, s.Playbooks.Values[a.Name])
		digest, described := vars.Addon(source, values), deploy.Fingerprint(a)
		if a.HasPlaybook() {
			if scope := vars.AddonLookups(a.Playbook, source, values); scope.Files != nil {
				scopes[stepOf(a)] = scope
			}
		}
		if source.Mentions("role") {
			digest = fingerprint.Of(digest, requirements)
		}
		digests[stepOf(a)] = fingerprint.Of(digest, described, s.Options.NoWait, a.NeededBy == "")
		setUp = append(setUp, source.Files(), described)
	}
	if digests[plan.AddonSetup] = fingerprint.Of(setUp...); len(scopes) > 0 {
		results := s.Inputs.Evaluate(ctx, s.Playbooks.playbook(ctx, nil), scopes, "kud_inventory_folder", "NO_PROXY", "no_proxy")
		for _, step := range slices.Sorted(maps.Keys(results)) {
			digests[step] = s.Inputs.Drift(step, results[step], digests[step]).Step(digests[step])
		}
	}
	return digests
}
