package workflow

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// liveCheck returns what is missing of a finished step's work, or "". The
// planner has compared the nodes already. An error means unknown, never absent.
func (s *session) liveCheck(ctx context.Context, step plan.Step, last state.Entry, out *engine.Output) (fault string, err error) {
	switch plan.Kind(last.Step) {
	case plan.AddonSetup:
		if s.input.Requirements != "" && !state.Exists(s.input.Folder.Path("galaxy")) && slices.ContainsFunc(s.input.Addons, hasPlaybook) {
			fault = "the Galaxy roles are gone"
		}
		return fault, nil
	case plan.Kubespray:
		if err := s.connect(ctx, 10*time.Second, out); err != nil {
			return "", err
		}
		s.plan.Record.Installed, s.journal.Applied = true, cmp.Or(s.journal.Applied, &s.applying)
		// Its input is unchanged, so the nodes have this run's mirror.
		s.unshared = s.unshared || (s.plan.Record.Mirror == nil && s.plan.Mirror != nil)
		s.plan.Record.Mirror = s.plan.Mirror
		if err := s.saveRecord(); err != nil {
			return "", err
		}
		return s.missingObject(ctx, last)
	case plan.Health:
		glance, err := s.healthCheck().Glance(ctx)
		return cmp.Or(glance.Fault, glance.Unknown), err
	case plan.CloudController, plan.CSI:
		return s.verifyCloud(ctx, last.Step, out)
	case plan.Machines:
		return s.verifyMachines(ctx, out)
	case plan.Manifests:
		return s.withoutWaits(out).Verify(ctx, plan.Manifests)
	case plan.Kata:
		if fault, err = s.missingObject(ctx, last); fault != "" || err != nil {
			return fault, err
		}
		return kata.Verify(ctx, s.client, s.plan.Kata.Shims)
	case plan.Addon:
		if step.Addon.Playbook != "" {
			if fault, err = s.missingObject(ctx, last); fault != "" || err != nil {
				return fault, err
			}
			if fault, err = s.playbookFault(ctx, last); fault != "" || err != nil {
				return fault, err
			}
		}
		return s.cluster(out).Verify(ctx, step.Addon.Name)
	default:
		return "", nil
	}
}

func (s *session) listObjects(ctx context.Context) (_ []string, err error) {
	if s.objects == nil {
		s.objects, err = s.client.Objects(ctx)
	}
	return s.objects, err
}

func (s *session) missingObject(ctx context.Context, last state.Entry) (string, error) {
	present, err := s.listObjects(ctx)
	for _, object := range last.Objects {
		if _, found := slices.BinarySearch(present, object); !found && err == nil {
			return object + " is gone", nil
		}
	}
	return "", err
}

// playbookFault says which of the workloads that an addon's playbook made does not serve, or returns "".
func (s *session) playbookFault(ctx context.Context, last state.Entry) (string, error) {
	for _, object := range last.Objects {
		if ref, is := kube.Workload(object); is && !s.Config.Waived(addonReady) {
			if fault, err := s.client.WorkloadFault(ctx, ref); fault != "" || err != nil {
				return fault, err
			}
		}
	}
	return "", nil
}

// noteObjects finds what a step's live check is to look for. A playbook does not
// say what it made, so that is what appeared while it ran, and what it names.
func (s *session) noteObjects(ctx context.Context, entry *state.Entry) error {
	var isOwn func(object string) bool
	switch plan.Kind(entry.Step) {
	case plan.Addon:
		named := s.sources[entry.Step].Words()
		isOwn = func(object string) bool {
			_, existed := slices.BinarySearch(entry.Before, object)
			_, hadBeen := slices.BinarySearch(entry.Objects, object)
			return !existed || hadBeen || (named[path.Base(object)] && !s.belongsToAnother(object, entry.Step))
		}
	case plan.Kata:
		isOwn = func(object string) bool { return strings.HasPrefix(path.Base(object), "kata-deploy") }
	default:
		entry.Objects = nil
		return nil
	}
	present, err := s.listObjects(ctx)
	if err == nil {
		// Kubernetes gives every namespace these two, and makes them again.
		entry.Objects, entry.Before = slices.DeleteFunc(slices.Clone(present), func(object string) bool {
			return !isOwn(object) || slices.Contains([]string{"default", "kube-root-ca.crt"}, path.Base(object))
		}), nil
	}
	return err
}

func (s *session) belongsToAnother(object, step string) bool {
	return slices.ContainsFunc(s.journal.Steps, func(other state.Entry) bool {
		_, found := slices.BinarySearch(other.Objects, object)
		return found && other.Step != step
	})
}

// noteKubespraysObjects waits for the first connection after kubespray, and takes its workloads.
func (s *session) noteKubespraysObjects(ctx context.Context) error {
	i := slices.IndexFunc(s.journal.Steps, func(entry state.Entry) bool { return entry.Step == plan.Kubespray })
	if i < 0 || s.journal.Steps[i].Status != state.Passed || s.journal.Steps[i].Objects != nil || s.sources == nil {
		return nil
	}
	present, err := s.listObjects(ctx)
	s.journal.Steps[i].Objects = slices.DeleteFunc(slices.Clone(present), func(object string) bool {
		return !slices.Contains([]string{"deployments/kube-system", "daemonsets/kube-system"}, path.Dir(object)) ||
			!s.sources[plan.Kubespray].Mentions(path.Base(object)) || s.belongsToAnother(object, plan.Kubespray)
	})
	return err
}
