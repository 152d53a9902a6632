package workflow

import (
	"context"
	"maps"
	"slices"
	"time"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// adopt takes the user's word that the inventory's variables are in effect. It writes only under KUD_ROOT.
func (s *session) adopt(ctx context.Context, out *engine.Output) error {
	if err := s.connect(ctx, 0, out); err != nil {
		return err
	}
	record := &s.plan.Record
	record.Addons, record.OtherAddons, record.Manifests = s.input.Record.Addons, s.input.Record.OtherAddons, s.input.Record.Manifests
	if s.journal.Applied != nil {
		out.Notef("kud knows this cluster already")
		s.plan.Record = record.With(s.input.Record)
		return s.saveRecord()
	}
	entry := state.Entry{Step: plan.Kubespray, Status: state.Passed, Time: time.Now().UTC(), Fingerprint: s.fingerprints[plan.Kubespray], Machines: s.plan.Live.Machines}
	applied := s.applying
	for _, host := range s.nodes() {
		if !s.input.Observed.Machines[host].Joined() {
			out.Notef("%s is not in the cluster, and joins in the next apply", host)
			applied, entry.Fingerprint = applied.Without(host), ""
		}
	}
	s.journal.Applied = &applied
	s.journal.Put(entry)
	for _, name := range slices.Sorted(maps.Keys(record.BuiltWith)) {
		out.Notef("%s: %s", name, record.BuiltWith[name])
	}
	out.Notef("later runs use kubespray %s", record.Kubespray)
	return s.saveRecord()
}
