package kubespray

import (
	"context"
	"errors"
	"maps"
	"slices"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/drain"
	"kud/orchestrator/internal/cluster/rolling"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/rollout"
)

// whole runs all of a playbook: on all its hosts at once, in batches, or host by host with a way back.
type whole struct {
	Step
	withMitogen func(cluster.Playbook) cluster.Playbook
	// stager is nil where kubespray downloads for itself.
	stager *stager
	// facts waits for those of the hosts that a limit leaves out.
	facts func() error
}

func (s Step) runWhole(ctx context.Context, out *engine.Output) error {
	stager, endStaging := s.startStaging(ctx, out)
	defer endStaging()
	w, change := whole{Step: s, withMitogen: s.Kubespray.Mitogen(ctx, out), stager: stager}, s.Plan.Change
	facts, endGathering := inBackground(ctx, out, w.gatherFacts)
	defer endGathering()
	w.facts = facts
	// Only for new workers does kubespray start meanwhile.
	if !w.stagesNewWorkers() {
		if err := w.facts(); err != nil {
			return err
		}
	}
	// A host is drained before kubespray starts.
	if w.stager != nil && change.Rolls() {
		if err := w.stager.await(out); err != nil && !errors.Is(err, errNotStaged) {
			return err
		}
	}
	if change.Upgrade != nil && change.Upgrade.Drains {
		if client := s.connect(ctx, out); client != nil {
			cordonedByUser := s.Store.Record().Upgrade.Cordoned
			defer drain.Narrate(ctx, client, func(node string) bool { return !slices.Contains(cordonedByUser, node) }, out)()
		}
	}
	if change.Rolls() {
		return w.roll(ctx, out)
	} else if len(change.Batches) == 0 {
		return w.run(ctx, nil, out)
	}
	for _, limit := range change.Batches {
		if err := w.run(ctx, limit, out); err != nil {
			return err
		}
	}
	return nil
}

func (w whole) isLimited() bool {
	return len(w.Plan.Change.Batches) > 0 || (w.Plan.Change.Rolls() && len(w.Kubespray.Members) > 1)
}

// sharedFacts lets a run with --limit read those of the other hosts.
const sharedFacts = "ANSIBLE_CACHE_PLUGIN=jsonfile"

func (w whole) stagesNewWorkers() bool {
	return w.stager != nil && w.Plan.Change.Playbook == kubespray.Scale
}

// gatherFacts needs no bootstrap on hosts that can stage. Before running hosts change, kubespray's own playbook also checks the inventory.
func (w whole) gatherFacts(ctx context.Context, out *engine.Output) (err error) {
	switch {
	case !w.isLimited():
	case w.stagesNewWorkers():
		neighbours := w.Kubespray.Optimized(w.Kubespray.Own("neighbours.yml", w.Kubespray.Members...)).WithEnv(sharedFacts)
		// The first batch gathers its own. But the list of a proxy's exceptions needs every host's.
		if !w.Plan.Record.Proxied {
			neighbours.Hosts = slices.DeleteFunc(slices.Clone(neighbours.Hosts), func(host string) bool { return slices.Contains(w.Plan.Change.Batches[0], host) })
			neighbours.Limit = neighbours.Hosts
		}
		_, err = w.Nodes.Run(ctx, neighbours, ansible.Quiet{Writer: out})
	default:
		facts := w.playbook(kubespray.GatherFacts, nil)
		if w.stager != nil {
			facts.SkipTags = append(facts.SkipTags, "bootstrap_os")
		}
		_, err = w.Nodes.Run(ctx, facts, out)
	}
	return err
}

func (w whole) playbook(name string, limit []string) cluster.Playbook {
	change, playbook := w.Plan.Change, w.withMitogen(w.Kubespray.Playbook(name, limit))
	if change.Upgrade != nil {
		// Below zero, kubectl takes each pod's own.
		playbook.Defaults["drain_grace_period"], playbook.Defaults["drain_fallback_grace_period"] = -1, -1
		if change.Serial() > 0 {
			playbook.Vars["serial"] = change.Serial()
		}
	}
	if w.isLimited() {
		return playbook.WithEnv(sharedFacts)
	}
	return playbook
}

func (w whole) run(ctx context.Context, limit []string, out *engine.Output) error {
	playbook := w.playbook(w.Plan.Change.Playbook, limit)
	if w.stager != nil {
		if err := w.stager.run(ctx, playbook, w.facts, out); !errors.Is(err, errNotStaged) {
			return err
		}
	}
	if err := w.facts(); err != nil {
		return err
	}
	_, err := w.Nodes.Run(ctx, playbook, out)
	return err
}

func (w whole) roll(ctx context.Context, out *engine.Output) error {
	var reached []string
	for _, edits := range w.Plan.Change.Waves(w.edits()) {
		hosts := rollout.Hosts(edits)
		reached = append(reached, hosts...)
		err := w.Roller.Change(ctx, rolling.Wave{Edits: edits, Unbounded: true, Write: func(ctx context.Context) error {
			if err := w.run(ctx, hosts, out); err != nil {
				return err
			}
			w.API.Disconnect() // it may have published other credentials
			return w.addStaticPods(ctx, &edits[0], out)
		}}, out)
		if failure, failed := errors.AsType[*rolling.Failure](err); failed {
			return stopped(err, slices.DeleteFunc(reached, func(host string) bool { return slices.Contains(failure.Undone, host) }))
		}
	}
	return nil
}

// edits has one for each host of the run, with what the diff has foreseen. All of the playbook may write more than that.
func (w whole) edits() (edits []rollout.Edit) {
	foreseen := map[string]rollout.Edit{}
	for _, edit := range w.Plan.Change.Edits {
		foreseen[edit.Host] = edit
	}
	touched := append([]string{kubespray.KubeletLogin}, kubespray.CoreFiles...)
	if w.Rendered != nil && w.Rendered.Trace != nil {
		for _, task := range w.Rendered.Trace.Tasks {
			touched = append(touched, task.Paths...)
		}
	}
	// Secrets that were stored meanwhile need the new keys.
	touched = slices.DeleteFunc(touched, kubespray.HoldsKeys)
	for _, host := range w.Plan.Change.Hosts() {
		edit := foreseen[host]
		edit.Host, edit.Touches, edit.Writes = host, touched, maps.Clone(edit.Writes)
		for path := range edit.Writes {
			edit.Writes[path] = ""
		}
		// The host's own state tells that also where no file could be rendered.
		if slices.Contains(w.Plan.Drained(), host) {
			edit.ResetCPUManager()
		}
		edits = append(edits, edit)
	}
	return edits
}

// addStaticPods has those restart for which kubespray has written new settings, which it never applies.
func (w whole) addStaticPods(ctx context.Context, edit *rollout.Edit, out *engine.Output) error {
	if !w.ComparesPods || !slices.Contains(w.Hosts.ControlPlane(), edit.Host) {
		return nil
	}
	reports, err := cluster.ReadComponents(ctx, w.Nodes, []string{edit.Host}, out)
	if err != nil {
		return err
	}
	differences, err := component.CompareControlPlane(edit.Host, reports[edit.Host])
	for _, difference := range differences {
		edit.Restart(difference.Component)
	}
	return err
}
