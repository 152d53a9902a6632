// Package timing works out from a cluster's events where a run's time went.
package timing

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
)

// Profile is one run. Its JSON form is a released interface.
type Profile struct {
	Format  int       `json:"format"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// Steps are in the run's order; Roles and Tasks have the costliest first.
	Steps []Item `json:"steps"`
	Roles []Item `json:"roles"`
	Tasks []Item `json:"tasks"`
}

// Item is all that ran under one name.
type Item struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	// Tasks counts the Ansible tasks that it started.
	Tasks int `json:"tasks"`
}

// Read profiles the last run or, with a step, that step in the last run that did not skip it.
// It returns nil when there is none.
func Read(events io.Reader, step string) (*Profile, error) {
	const longestEvent = 16 << 20
	var current, chosen *run
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, longestEvent)
	for lines.Scan() {
		var e event.Event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			continue // a full disk may have cut it
		}
		if e.Kind == event.StepStarted && e.Step == cmp.Or(step, plan.Preflight) {
			if current != nil && !current.skipped {
				chosen = current
			}
			current = &run{started: e.Time, last: e.Time, roles: map[string]*Item{}, tasks: map[string]*Item{}}
		}
		if current != nil && e.Step != "" && (step == "" || e.Step == step) {
			current.add(e)
			current.skipped = step != "" && e.Status == event.Skipped
		}
	}
	if current != nil && !current.skipped {
		chosen = current
	}
	if chosen == nil {
		return nil, lines.Err()
	}
	return chosen.profile(), lines.Err()
}

type run struct {
	started, last time.Time
	steps         []*Item
	roles, tasks  map[string]*Item
	// open holds the step, and the role and task if any, that time is charged to.
	open    []*Item
	skipped bool
}

func (r *run) add(e event.Event) {
	for _, item := range r.open {
		item.Seconds += e.Time.Sub(r.last).Seconds()
	}
	r.last = e.Time
	switch {
	case e.Kind == event.StepStarted:
		r.open = []*Item{{Name: e.Step}}
		r.steps = append(r.steps, r.open[0])
	case e.Kind == event.StepEnded || len(r.open) == 0:
		r.open = nil
	case e.Kind == event.Play:
		r.open = r.open[:1]
	case e.Kind == event.Task:
		r.open = append(r.open[:1], named(r.tasks, e.Message))
		if role, _, inRole := strings.Cut(e.Message, " : "); inRole {
			r.open = append(r.open, named(r.roles, role))
		}
		for _, item := range r.open {
			item.Tasks++
		}
	}
}

func named(items map[string]*Item, name string) *Item {
	if items[name] == nil {
		items[name] = &Item{Name: name}
	}
	return items[name]
}

func (r *run) profile() *Profile {
	costliestFirst := func(a, b *Item) int { return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name)) }
	return &Profile{
		Format: 1, Started: r.started, Seconds: rounded(r.last.Sub(r.started).Seconds()), Steps: values(r.steps),
		Roles: values(slices.SortedFunc(maps.Values(r.roles), costliestFirst)),
		Tasks: values(slices.SortedFunc(maps.Values(r.tasks), costliestFirst)),
	}
}

func values(items []*Item) []Item {
	list := make([]Item, len(items))
	for i, item := range items {
		list[i] = Item{Name: item.Name, Seconds: rounded(item.Seconds), Tasks: item.Tasks}
	}
	return list
}

func rounded(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }
