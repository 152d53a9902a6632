package ui

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/pool"
)

// PoolPlan prints each slot's cluster and manifests, as YAML.
func PoolPlan(out io.Writer, p *pool.Plan) error {
	for _, slot := range p.Slots {
		spec, err := json.Marshal(slot.Spec)
		if err != nil {
			return err
		}
		for i, file := range append([]pool.Manifest{{Objects: []json.RawMessage{spec}}}, slot.Manifests...) {
			for _, object := range file.Objects {
				text, err := yaml.JSONToYAML(object)
				if err != nil {
					return err
				}
				title := "slot " + slot.Name
				if i > 0 {
					title += ", manifest " + printable(file.Name)
				}
				_, _ = fmt.Fprintf(out, "--- # %s\n%s", title, text)
			}
		}
	}
	t := newTable(out)
	t.findings(p.Findings)
	return t.Flush()
}

// PoolStatus prints a pool's slots, and then why some are set aside.
func PoolStatus(out io.Writer, s *pool.Status) error {
	t := newTable(out)
	t.row("Pool %s has %d free, and is to have %d\n\nSLOT\tSTATE\tSINCE\tCLAIM\tEXPIRES", s.Name, s.Free, s.Size)
	moment := func(at time.Time) string {
		if at.IsZero() {
			return "-"
		}
		return when(at)
	}
	for _, slot := range s.Slots {
		state, claim := slot.State, pool.Claim{Name: "-"}
		if slot.Removed {
			state += ", not in the file"
		} else if slot.Stale {
			state += ", stale"
		}
		if slot.Claim != nil {
			claim = *slot.Claim
		}
		t.row("%s\t%s\t%s\t%s\t%s", slot.Name, state, moment(slot.Since), claim.Name, moment(claim.Expires))
	}
	for _, slot := range s.Slots {
		if slot.Failure != nil {
			t.row("\n%s has failed\n%s", slot.Name, Digest(slot.Failure))
		}
	}
	return t.Flush()
}

// poolProgress has a line for each slot at work.
type poolProgress struct {
	mu       sync.Mutex
	screen   *Screen
	slots    map[string]*activity
	lastLine time.Time
}

type activity struct {
	begun           time.Time
	job, step, task string
}

// PoolProgress returns a sink that shows all slots' runs at once. Their details are in each cluster's logs.
func PoolProgress(screen *Screen) event.Sink {
	p := &poolProgress{screen: screen, slots: map[string]*activity{}}
	return func(e event.Event) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.follow(e)
	}
}

func (p *poolProgress) say(line string) {
	p.lastLine = time.Now()
	_, _ = fmt.Fprintln(p.screen.Stdout(), line)
}

func (p *poolProgress) follow(e event.Event) {
	switch at := p.slots[e.Slot]; {
	case e.Kind == event.Warning:
		_, _ = fmt.Fprintln(p.screen.Stderr(), "warning:", strings.TrimPrefix(e.Slot+": "+e.Message, ": "))
	case e.Kind == event.SlotChanged && e.Status == "":
		if p.slots[e.Slot] = (&activity{begun: e.Time, job: e.Message}); len(p.slots) == 1 {
			time.AfterFunc(tick, p.refresh)
		}
		p.say(e.Slot + ": " + e.Message)
	case at == nil:
		p.say(e.Message)
	case e.Kind == event.SlotChanged:
		delete(p.slots, e.Slot)
		p.screen.setFooter(nil)
		if p.say(fmt.Sprintf("%s: %s (%s)", e.Slot, e.Message, since(at.begun))); e.Failure != nil {
			_, _ = fmt.Fprintln(p.screen.Stderr(), Digest(e.Failure))
		}
	case e.Kind == event.StepStarted:
		at.step, at.task = e.Step, ""
	case e.Kind == event.Task:
		at.task = e.Message
	}
}

func (p *poolProgress) refresh() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.slots) == 0 {
		return
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(p.slots)) {
		at := p.slots[name]
		parts := slices.DeleteFunc([]string{name + " " + at.job + " " + since(at.begun), at.step, at.task}, isEmpty)
		lines = append(lines, fit("    "+strings.Join(parts, " | "), p.screen.width()-1))
	}
	if p.screen.terminal != nil {
		p.screen.setFooter(lines[:min(len(lines), digestRows)])
	} else if time.Since(p.lastLine) >= heartbeat {
		p.say(strings.Join(lines, "\n"))
	}
	time.AfterFunc(tick, p.refresh)
}
