package pool

import (
	"slices"
	"time"
)

// job is a build or a wipe of one slot.
type job struct {
	slot  string
	phase Phase
	// wanted is nil for a slot that has left the file.
	wanted *Wanted
	// withNewFile has a wipe that has failed log in as the pool's file now says.
	withNewFile bool
}

// scheduler decides what to start. It changes the state to say so, and does no I/O.
type scheduler struct {
	*Plan
	state *State
	// busy holds the slots whose job runs.
	busy map[string]bool
	// want is the number of clusters to have free, and room that of the jobs that may start.
	want, room int
	// retryBefore is the time up to which failures get another try.
	retryBefore         time.Time
	replaceStale, prune bool

	jobs []job
}

func (s *scheduler) start(name string, wanted *Wanted, phase Phase) {
	slot := s.state.Slots[name]
	failedToWipe := slot.Phase == Used && slot.Failure != nil
	slot.enter(phase)
	if phase == Building {
		slot.Digest, slot.Machines, slot.Stale = wanted.digest, wanted.machines, false
	}
	s.jobs, s.busy[name] = append(s.jobs,
		job{name, phase, wanted, failedToWipe && wanted != nil && isWithin(slot.Machines, wanted.machines)}), true
}

func isWithin(some, all []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}

// mayStart reports whether there is room, and the slot is neither at work nor set aside.
func (s *scheduler) mayStart(name, digest string) bool {
	slot := s.state.Slots[name]
	return len(s.jobs) < s.room && !s.busy[name] && (slot.Failure == nil || slot.Tried != digest || slot.Since.Before(s.retryBefore))
}

func (s *scheduler) schedule() []job {
	s.compare()
	// Wipes first: until one ends, the last holder's credentials work.
	for _, wanted := range s.Slots {
		if s.state.Slots[wanted.Name].Phase == Used && s.mayStart(wanted.Name, wanted.digest) {
			s.start(wanted.Name, wanted, Used)
		}
	}
	for name, slot := range s.state.Slots {
		if slot.Removed && s.prune && slot.Phase != Claimed && s.mayStart(name, "") {
			s.start(name, nil, Used)
		}
	}
	s.fill()
	if s.replaceStale {
		s.replaceOne()
	}
	return s.jobs
}

// compare brings the list of slots up to the file.
func (s *scheduler) compare() {
	for _, slot := range s.state.Slots {
		slot.Removed = true
	}
	for _, wanted := range s.Slots {
		if s.state.Slots[wanted.Name] == nil {
			s.state.Slots[wanted.Name] = &Slot{Phase: Empty}
		}
		slot := s.state.Slots[wanted.Name]
		slot.Removed, slot.Stale = false, slot.Phase != Empty && slot.Digest != wanted.digest
	}
	for name, slot := range s.state.Slots {
		if slot.Removed && slot.Phase == Empty {
			delete(s.state.Slots, name)
		}
	}
}

// fill begins with the builds that were interrupted, and leaves those that have failed for last.
func (s *scheduler) fill() {
	supply, taken := 0, map[string]string{}
	for name, slot := range s.state.Slots {
		// A slot that is being wiped is as far from ready as an empty one, and is not counted.
		if slot.isFree() || (slot.Phase == Building && s.busy[name]) {
			supply++
		}
		if slot.Phase != Empty {
			for _, machine := range slot.Machines {
				taken[machine] = name
			}
		}
	}
	for _, isNext := range []func(*Slot) bool{
		func(slot *Slot) bool { return slot.Phase == Building && slot.Failure == nil },
		func(slot *Slot) bool { return slot.Phase == Empty && slot.Replacing },
		func(slot *Slot) bool { return slot.Phase == Empty },
		func(slot *Slot) bool { return slot.Phase == Building },
	} {
		for _, wanted := range s.Slots {
			slot := s.state.Slots[wanted.Name]
			switch {
			case supply >= s.want || !isNext(slot) || !s.mayStart(wanted.Name, wanted.digest):
			case slot.Stale:
				s.start(wanted.Name, wanted, Used)
			// A host that has moved here from another slot may still hold that one's cluster.
			case !slices.ContainsFunc(wanted.machines,
				func(machine string) bool { return taken[machine] != "" && taken[machine] != wanted.Name }):
				s.start(wanted.Name, wanted, Building)
				supply++
			}
		}
	}
}

// replaceOne gives up the oldest stale cluster once all else is done. A successor that fails keeps the others from the same end.
func (s *scheduler) replaceOne() {
	var oldest *Wanted
	for _, wanted := range s.Slots {
		slot := s.state.Slots[wanted.Name]
		if s.busy[wanted.Name] || (slot.Replacing && (slot.Phase == Used || (slot.Phase == Building && !slot.Stale))) {
			return
		}
		if slot.Phase == Ready && slot.Stale && (oldest == nil || slot.Since.Before(s.state.Slots[oldest.Name].Since)) {
			oldest = wanted
		}
	}
	if oldest != nil && s.mayStart(oldest.Name, oldest.digest) {
		s.start(oldest.Name, oldest, Used)
		s.state.Slots[oldest.Name].Replacing = true
	}
}
