package survey

import (
	"context"
	"errors"
	"maps"
	"slices"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// Owners are those whose objects count. The cluster may have others, such as another admin's addons.
type Owners struct {
	Kata, Cloud bool
	Manifests   []manifest.Object
	Addons      []addon.Addon
	Journal     state.Journal
}

// ranLast reports whether a step's last run has ended well. After any other, its objects may be half new.
func (o Owners) ranLast(step string) bool {
	status := o.Journal.Entry(step).Status
	return status == state.Passed || status == state.Outdated
}

// Applied returns the cluster's lists of objects, or else the names of those that are out of date.
func (o Owners) Applied(ctx context.Context, client *kube.Client) (_ deploy.Applied, outdated []string, err error) {
	applied, err := deploy.ReadApplied(ctx, client)
	if o.Journal.IsOfEarlierKud() {
		return deploy.Applied{}, slices.Sorted(maps.Keys(applied)), err
	}
	return applied, nil, err
}

// given returns the objects of all but kubespray as they were last given, in the order in which a run applies them.
func (o Owners) given(ctx context.Context, c deploy.Cluster, applied deploy.Applied) (all []manifest.Object, failed error) {
	ledger, err := deploy.ReadLedger(ctx, c.Client)
	if err != nil {
		return nil, err
	}
	add := func(objects []manifest.Object, err error) {
		all, failed = append(all, objects...), errors.Join(failed, err)
	}
	for step, name := range map[string]string{plan.CloudController: cloud.ControllerName, plan.CSI: cloud.CSIName} {
		if o.Cloud && o.ranLast(step) {
			add(c.Given(ledger.Entry(name), applied))
		}
	}
	if len(o.Manifests) > 0 && o.ranLast(plan.Manifests) {
		add(c.Given(ledger.Entry(plan.Manifests), applied))
	}
	if o.Kata && o.ranLast(plan.Kata) {
		add(kata.Objects(c))
	}
	for _, a := range o.Addons {
		step := plan.Addon + "/" + a.Name
		if !o.ranLast(step) {
			continue
		}
		add(c.Given(ledger.Entry(a.Name), applied))
		if noted, isNoted := applied[deploy.OfPlaybook(a.Name)]; isNoted || !a.HasPlaybook() {
			add(noted, nil)
		} else {
			add(c.PlaybookObjects(ctx, o.Journal.Entry(step).Objects)) // an earlier kud ran it
		}
	}
	return all, failed
}

// Drift returns the objects that were edited or deleted. Of an object with several owners, the last counts.
func (o Owners) Drift(ctx context.Context, c deploy.Cluster, applied deploy.Applied, masker diff.Masker) ([]deploy.Drifted, error) {
	given, err := o.given(ctx, c, applied)
	if last := o.Journal.Applied; last != nil && !last.Unfinished {
		given = slices.Concat(applied[deploy.OfKubespray], given)
	}
	seen := manifest.Set{}
	slices.Reverse(given)
	given = slices.DeleteFunc(given, func(object manifest.Object) bool {
		defer seen.Add(object.Ref)
		return seen.Has(object.Ref)
	})
	slices.Reverse(given)
	drifted, failed := c.Drift(ctx, given, masker)
	return drifted, errors.Join(err, failed)
}

type objectSurvey struct {
	Survey
	cluster deploy.Cluster
	result  *Result
}

// compare returns the edits that the step drift would undo, and whether kubespray is to give any object other content.
func (s objectSurvey) compare(ctx context.Context) (edited diff.Changes, differ bool, err error) {
	applied, outdated, err := s.Owners.Applied(ctx, s.cluster.Client)
	if s.result.Outdated = outdated; err != nil {
		return nil, false, err
	}
	rendered, masker := s.result.Rendered, s.Masker()
	if _, isNoted := applied[deploy.OfKubespray]; !isNoted && rendered != nil {
		s.result.Unnoted, err = s.cluster.LastApplied(ctx, manifest.Refs(rendered.Objects(false)))
		applied[deploy.OfKubespray] = s.result.Unnoted
	}
	if s.result.Facts != nil && rendered != nil && s.changesRunningHosts() && slices.Contains(s.Plan.Change.Hosts(), s.Hosts.ControlPlane()[0]) {
		changes, failed := s.cluster.Compare(ctx, applied[deploy.OfKubespray], rendered.Objects(len(s.Plan.Change.Traced()) > 0), masker)
		s.Plan.Changes, differ, err = append(s.Plan.Changes, changes...), len(changes) > 0, errors.Join(err, failed)
	}
	if s.Hosts.Observed != nil {
		var failed error
		edited, failed = s.compareMarks(ctx, masker)
		err = errors.Join(err, failed)
	}
	if !s.SeeksDrift || len(s.Plan.Change.Waiting) > 0 {
		return edited, differ, err
	}
	masker.OldSecrets = false
	drifted, failed := s.Owners.Drift(ctx, s.cluster, applied, masker)
	ofKubespray := manifest.SetOf(manifest.Refs(applied[deploy.OfKubespray]))
	for _, object := range drifted {
		// The live check of any other owner installs again what is gone.
		if s.Plan.Changes = append(s.Plan.Changes, object.Change); !object.Gone || ofKubespray.Has(object.Given.Ref) {
			edited, s.result.Objects = append(edited, object.Change), append(s.result.Objects, object.Given)
		}
	}
	return edited, differ, errors.Join(err, failed)
}
