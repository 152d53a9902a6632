package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/rollout"
	"kud/orchestrator/internal/render"
	"kud/orchestrator/internal/state"
)

// listChanges begins the list with what the journal shows: variables and hosts.
func (p *Plan) listChanges(last *state.Applied, now state.Applied) {
	c := p.Change
	if p.Changes = nil; last != nil {
		p.Changes = rollout.Variables(*last, now, c.Variables)
	}
	if c.Upgrade != nil {
		p.Changes = append(p.Changes, diff.Change{
			Kind: diff.Variable, Target: "version", Cause: diff.Config, Diff: "-" + c.Upgrade.From + "\n+" + c.Upgrade.To + "\n",
		})
	}
	for _, name := range c.Joining {
		p.Changes = append(p.Changes, hostChange(name, "+", "it joins"))
	}
	for _, leaving := range c.Leaving {
		note := map[bool]string{true: "it is drained and removed", false: "it leaves with --prune"}[leaving.Removed]
		p.Changes = append(p.Changes, hostChange(leaving.Name, "-", note))
	}
}

func hostChange(name, sign, note string) diff.Change {
	return diff.Change{Kind: diff.Host, Host: name, Target: name, Cause: diff.Config, Diff: sign + name + "\n", Note: note}
}

// Trace returns the smallest run as far as a report shows it, or nil if all of the playbook must run.
func (p *Plan) Trace(report *render.Report) *rollout.Run {
	if len(p.Change.Traced()) > 0 {
		p.RunWhole(rollout.Untraceable(report))
	}
	if len(p.Change.Traced()) == 0 {
		return nil
	}
	return rollout.Outline(report, p.Change.Differing())
}

// RunWhole gives up the tracing of a change, unless there is no reason.
func (p *Plan) RunWhole(why string) {
	if len(p.Change.Traced()) > 0 && why != "" {
		p.Change.Untraced = why
		p.step(Kubespray).Description += ", since " + why
	}
}

// UseSmallest has only some of kubespray's tasks run.
func (p *Plan) UseSmallest(run *rollout.Run, last *state.Applied) {
	step := p.step(Kubespray)
	p.Change.Smallest, step.Description = run, "note the variables, which change nothing on any host"
	if len(run.Roles) > 0 {
		step.Description = fmt.Sprintf("run the tasks of %s that read the changed variables, on %s", finding.List(run.Roles), finding.List(run.Hosts))
	}
	step.Impact = "it restarts what reads the changed files, one host or batch at a time; `kud diff` shows which"
	if !p.Provisional {
		step.Impact = describeChanges(p.Changes.Of(diff.Config), run.Hosts, p.Change)
	} else if len(run.Roles) == 0 {
		step.Impact = "it restarts nothing"
	}
	// Beside a change that was undone, the variables may be the old ones again.
	if len(p.Changes.Of(diff.Config)) == 0 {
		step.Impact = ""
	} else {
		step.Impact += "\nchanged: " + strings.Join(p.Change.Variables, ", ")
	}
	p.describeRestarts(last)
}

func describeChanges(changes diff.Changes, hosts []string, cluster Change) string {
	var lines []string
	if drained := changes.Drained(); len(drained) > 0 {
		lines = append(lines, "it drains "+finding.List(drained))
	}
	providers := map[string][]string{component.APIServer: cluster.ControlPlane(), "etcd": cluster.Etcd()}
	for _, restart := range changes.Restarts() {
		lines = append(lines, strings.TrimSuffix("it restarts "+restart.Component+" on "+finding.List(restart.Hosts), " on "))
		if len(providers[restart.Component]) == 1 {
			lines = append(lines, "the API is down meanwhile, since no other host runs "+restart.Component)
		}
	}
	if len(lines) == 0 && len(hosts) > 0 {
		return "it changes " + finding.List(hosts) + ", and restarts nothing"
	}
	return cmp.Or(strings.Join(lines, "\n"), "it restarts nothing")
}

// NoteWholeRun adds a change for a playbook that runs whole on running hosts, since no diff shows all that it does.
func (p *Plan) NoteWholeRun() {
	if c := p.Change; p.RunsKubespray() && c.Smallest == nil && c.Playbook != kubespray.Scale {
		step := p.step(Kubespray)
		impact, _, _ := strings.Cut(step.Impact, "\n")
		for _, host := range slices.DeleteFunc(p.Drained(), func(host string) bool { return slices.Contains(p.Changes.Drained(), host) }) {
			p.Changes = append(p.Changes, diff.Change{
				Kind: diff.Task, Host: host, Target: "reset the CPU manager", Cause: diff.Config, Restarts: []string{"kubelet"}, Drains: true,
			})
		}
		change := diff.Change{Kind: diff.Task, Target: c.Playbook, Cause: diff.Config, Note: cmp.Or(impact, step.Why)}
		if c.Untraced != "" {
			change.Note = "all of it runs, since " + c.Untraced + "; " + impact
		} else if p.Live.Stopped != "" && impact == "" {
			change.Cause, change.Note = diff.Drift, p.Live.Stopped
		}
		p.Changes = append(p.Changes, change)
	}
}

// OfferRepair adds the step that undoes these edits by hand.
func (p *Plan) OfferRepair(edits diff.Changes) {
	if len(edits) == 0 {
		return
	}
	impact := "these were edited by hand, and it puts them back:"
	for _, group := range edits.Grouped() {
		impact += "\n" + strings.TrimSuffix(group.Target+" on "+finding.List(group.Hosts), " on ")
	}
	step := Step{
		Name: Drift, Description: "undo the edits by hand", Log: SpecOf(Drift).Log, Vars: map[string]any{},
		Impact: impact + "\n" + describeChanges(edits, nil, p.Change), Confirmation: Offered,
	}
	later := applyOrder[slices.Index(applyOrder, Drift):]
	at := slices.IndexFunc(p.Steps[1:], func(s Step) bool { return Kind(s.Name) != Remove && slices.Contains(later, Kind(s.Name)) })
	if at < 0 {
		at = len(p.Steps) - 1
	}
	p.Steps = slices.Insert(p.Steps, at+1, step)
}

// NoteRemovals adds what --prune takes out of the cluster.
func (p *Plan) NoteRemovals() {
	for _, removal := range p.Change.Removals {
		for _, ref := range removal.Objects {
			p.Changes = append(p.Changes, diff.Change{Kind: diff.Object, Target: ref.String(), Cause: diff.Config, Note: "it is removed"})
		}
		if len(removal.Objects) == 0 {
			p.Changes = append(p.Changes, diff.Change{Kind: diff.Task, Target: Prune, Cause: diff.Config, Note: "it removes " + removal.String()})
		}
	}
}

// NoteEdits takes the edits that the hosts report. Those since a step that may edit files are that step's own.
func (p *Plan) NoteEdits(observed *Observed, journal state.Journal) {
	p.Live.Edits = map[string][]string{}
	for host, report := range observed.Reports {
		if edits := journal.EditsByHand(host, report["files/edited"]); len(edits) > 0 {
			p.Live.Edits[host] = edits
		}
	}
}

// NoteUnrecorded has the hosts take new copies of their files at the end of the run, or of the next one.
func (p *Plan) NoteUnrecorded(journal *state.Journal) {
	if journal.Unrecorded == nil && len(p.Hosts) > 0 {
		journal.Unrecorded = &state.Unrecorded{Edits: p.Live.Edits}
	}
}

// Diff is the result of `kud diff`. Its JSON form is a released interface.
type Diff struct {
	Format   int            `json:"format"`
	Name     string         `json:"name"`
	Changes  diff.Changes   `json:"changes"`
	Restarts []diff.Restart `json:"restarts"`
	Smallest *rollout.Run   `json:"smallestRun,omitempty"`
	// Complete is set when all could be compared.
	Complete bool             `json:"complete"`
	Findings finding.Findings `json:"findings"`
}

// Diff returns the plan's changes. Where there is no cluster yet, those are its hosts.
func (p *Plan) Diff(complete bool) Diff {
	changes := p.Changes
	if p.step(Kubespray) != nil && !p.Change.Established() && !p.Provisional {
		for _, host := range p.Change.Members() {
			changes = append(changes, hostChange(host, "+", "it is installed"))
		}
	}
	return Diff{
		Format: 1, Name: p.Name, Changes: changes.Sorted(), Restarts: changes.Restarts(), Smallest: p.Change.Smallest,
		Complete: complete && p.Findings.Certain().Err() == nil, Findings: p.Findings,
	}
}
