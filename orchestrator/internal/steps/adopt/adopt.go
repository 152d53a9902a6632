// Package adopt takes the user's word that the inventory's variables are in effect. It writes only under KUD_ROOT.
package adopt

import (
	"context"
	"maps"
	"slices"
	"time"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// Step is all that it needs.
type Step struct {
	Hosts cluster.Hosts
	API   cluster.Connector
	Store *cluster.Store
	// Found is the record from before this run.
	Found state.Record
	// Kubespray is the entry that its step would have left, and Applied what it would have been given.
	Kubespray state.Entry
	Applied   state.Applied
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: s.run} }

func (s Step) run(ctx context.Context, out *engine.Output) error {
	if _, err := s.API.Connect(ctx, 0, out); err != nil {
		return err
	}
	known := s.Store.Journal().Applied != nil
	if known {
		out.Notef("kud knows this cluster already")
	} else {
		s.noteKubespray(out)
	}
	return s.Store.Update(func(record *state.Record) {
		record.Addons, record.OtherAddons, record.Manifests = s.Found.Addons, s.Found.OtherAddons, s.Found.Manifests
		if known {
			*record = record.With(s.Found)
		}
	})
}

func (s Step) noteKubespray(out *engine.Output) {
	entry, applied, joined := s.Kubespray, s.Applied, s.Hosts.Where(s.Hosts.Nodes(), (*nodes.Facts).Joined)
	entry.Step, entry.Status, entry.Time = plan.Kubespray, state.Passed, time.Now().UTC()
	for _, host := range s.Hosts.Nodes() {
		if !slices.Contains(joined, host) {
			out.Notef("%s is not in the cluster, and joins in the next apply", host)
			applied, entry.Fingerprint = applied.Without(host), ""
		}
	}
	s.Store.Amend(func(journal *state.Journal) {
		journal.Applied = &applied
		journal.Put(entry)
	})
	record := s.Store.Record()
	for _, name := range slices.Sorted(maps.Keys(record.BuiltWith)) {
		out.Notef("%s: %s", name, record.BuiltWith[name])
	}
	out.Notef("later runs use kubespray %s", record.Kubespray)
}
