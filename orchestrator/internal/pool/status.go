package pool

import (
	"maps"
	"slices"
	"time"

	"kud/orchestrator/internal/event"
)

// Status is a pool as `kud pool status` shows it. Its JSON form is a released interface.
type Status struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	Size   int    `json:"size"`
	// Free counts the clusters that can be claimed.
	Free  int          `json:"free"`
	Slots []SlotStatus `json:"slots"`
}

// SlotStatus is one slot of a Status.
type SlotStatus struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	// State is a phase, or "failed".
	State string    `json:"state"`
	Since time.Time `json:"since,omitzero"`
	// Stale says that the file now asks for something else, and Removed that it no longer has the slot.
	Stale   bool           `json:"stale"`
	Removed bool           `json:"removed,omitempty"`
	Claim   *Claim         `json:"claim,omitempty"`
	Failure *event.Failure `json:"failure,omitempty"`
}

func (s *Slot) shown() string {
	if s.Failure != nil {
		return "failed"
	}
	return string(s.Phase)
}

// Status connects to nothing, and writes nothing. Where the plan has errors, it goes by the last apply.
func (p Pool) Status(plan *Plan) (*Status, error) {
	state, _, err := p.load()
	if err != nil {
		return nil, err
	}
	if plan.Findings.Err() == nil {
		(&scheduler{Plan: plan, state: state}).compare()
	}
	status := &Status{Format: 1, Name: p.Name, Size: plan.Size, Slots: []SlotStatus{}}
	for _, name := range slices.Sorted(maps.Keys(state.Slots)) {
		slot := state.Slots[name]
		status.Slots = append(status.Slots,
			SlotStatus{name, p.clusterName(name), slot.shown(), slot.Since, slot.Stale, slot.Removed, slot.Claim, slot.Failure})
		if slot.isFree() {
			status.Free++
		}
	}
	return status, nil
}
