// Package survey compares a running cluster with what is asked for, and with what kud last left. It changes nothing.
package survey

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/kubernetes/marks"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/plan/rollout"
	"kud/orchestrator/internal/render"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// Check names the search for edits by hand, for --skip-check.
const Check = "drift"

// Facts holds those of each host.
type Facts = map[string]map[string]any

// Survey is all that it needs. It adds to the plan.
type Survey struct {
	Plan      *plan.Plan
	Journal   state.Journal
	Hosts     cluster.Hosts
	Nodes     cluster.Runner
	API       cluster.Connector
	Kubespray cluster.Kubespray
	Owners    Owners
	// Render renders kubespray's templates, with placeholders where it has no facts. Unrenderable says why it cannot.
	Render       func(context.Context, Facts) (*render.Report, error)
	Unrenderable error
	// Checks is set when it is to render in any case, for the errors that this shows.
	Checks bool
	// Masker returns one that knows the secrets found so far.
	Masker func() diff.Masker
	// SeeksDrift is set when edits by hand count, and ComparesPods when the control plane's settings do.
	SeeksDrift, ComparesPods bool
}

// Result is what the steps need of a survey.
type Result struct {
	// Rendered is nil when nothing needed kubespray's templates, or they could not be rendered.
	Rendered *render.Report
	// Facts are those that went into it, with the addresses that kubespray works out.
	Facts Facts
	// GivenMarks holds the labels and taints that each host is to have, if it has needed them.
	GivenMarks map[string]cluster.GivenMarks
	// Uncopied is for the hosts that have no copies of their files yet.
	Uncopied cluster.Copies
	// Outdated names the owners whose lists of objects an earlier kud has not kept up.
	Outdated []string
	// Unnoted holds kubespray's objects if the cluster has no list of them yet.
	Unnoted []manifest.Object

	// These undo the edits by hand.
	Repairs []rollout.Edit
	Objects []manifest.Object
	Marks   map[string]marks.Marks

	// Unknown says what could not be compared.
	Unknown error
}

// Run never fails: what it cannot compare is in the result, and then all of cluster.yml runs.
func (s Survey) Run(ctx context.Context, out *engine.Output) (r Result) {
	var comparisons []rollout.Comparison
	var edited diff.Changes
	if s.Hosts.Observed != nil {
		comparisons, edited = s.compareHosts(ctx, &r, out)
	}
	changed := s.Plan.Change.Differing()
	if client, err := s.API.Connect(ctx, 0, out); err != nil {
		r.Unknown = errors.Join(r.Unknown, fmt.Errorf("the objects: %w", err))
	} else {
		objects := objectSurvey{Survey: s, cluster: deploy.Options{}.On(client, out), result: &r}
		more, differ, err := objects.compare(ctx)
		if edited, r.Unknown = append(edited, more...), errors.Join(r.Unknown, err); differ {
			changed = append(changed, s.Hosts.ControlPlane()[0])
		}
	}
	if len(s.Plan.Change.Traced()) > 0 {
		run, tasks := rollout.Smallest(r.Rendered, comparisons, changed)
		s.Plan.Changes = append(s.Plan.Changes, tasks...)
		s.Plan.UseSmallest(run, s.Journal.Applied)
	}
	s.Plan.NoteWholeRun()
	s.Plan.OfferRepair(edited)
	return r
}

// compareHosts returns those of the hosts that kubespray is to run on, and the edits that the step drift would undo.
func (s Survey) compareHosts(ctx context.Context, r *Result, out *engine.Output) (comparisons []rollout.Comparison, edited diff.Changes) {
	running := s.Hosts.Where(s.Hosts.Members(), func(facts *nodes.Facts) bool { return facts.Joined() || facts.HasEtcd() })
	hosts := make([]rollout.Host, len(running))
	for i, name := range running {
		hosts[i] = rollout.Host{Name: name, Report: s.Hosts.Observed.Reports[name], ComparesPods: s.ComparesPods && s.Plan.Change.Upgrade == nil}
		if s.SeeksDrift && len(s.Plan.Change.Within([]string{name})) > 0 {
			hosts[i].Edits, hosts[i].TrustsTemplates = s.Plan.Live.Edits[name], s.trustsTemplates()
		}
		if !s.Journal.IsOfEarlierKud() {
			hosts[i].Copied = hosts[i].Report["files/recorded"]
		}
		if !hosts[i].HasCopies() {
			r.Uncopied.Hosts = append(r.Uncopied.Hosts, name)
		}
	}
	s.render(ctx, r, running, out)
	s.choose(hosts, r)
	if err := cluster.ReadFiles(ctx, s.Nodes, hosts, out); err != nil {
		r.Unknown, r.Uncopied.Hosts = errors.Join(r.Unknown, fmt.Errorf("the hosts' files: %w", err)), nil
		s.Plan.RunWhole("the hosts' files could not be compared")
		return nil, nil
	}
	masker := s.Masker()
	for _, host := range hosts {
		c := host.Compare(masker)
		if s.Plan.Changes = append(s.Plan.Changes, c.Changes...); host.Rolls || host.Whole {
			comparisons, s.Plan.Change.Edits = append(comparisons, c), append(s.Plan.Change.Edits, c.Change)
		}
		if !c.Repair.IsEmpty() {
			r.Repairs = append(r.Repairs, c.Repair)
			edited = append(edited, slices.DeleteFunc(c.Changes.Of(diff.Drift), func(change diff.Change) bool {
				return !slices.Contains(c.Repair.Restores, change.Target)
			})...)
		}
		if len(c.Originals) > 0 {
			r.Uncopied.Originals = maps.Collect(maps.All(r.Uncopied.Originals))
			r.Uncopied.Originals[host.Name] = c.Originals
		}
	}
	s.Plan.Changes = append(s.Plan.Changes, rollout.CompareProxy(s.Plan.ProxyMode, hosts, s.Hosts.Nodes(), masker)...)
	return comparisons, edited
}

// trustsTemplates reports whether the hosts' files must be what kubespray's templates give, but for the variables that are traced.
// That takes a cluster that kud has built and not adopted, on which no addon's playbook may have edited them.
func (s Survey) trustsTemplates() bool {
	builtHere := s.Journal.Unrecorded == nil && s.Journal.Entry(plan.Kubespray).Log != ""
	return builtHere && !slices.ContainsFunc(s.Owners.Addons, addon.Addon.HasPlaybook) && (!s.Plan.RunsKubespray() || len(s.Plan.Change.Traced()) > 0)
}

// changesRunningHosts reports whether kubespray runs on any host that has joined.
func (s Survey) changesRunningHosts() bool {
	return s.Plan.RunsKubespray() && s.Plan.Change.Playbook != kubespray.Scale
}

func (s Survey) render(ctx context.Context, r *Result, running []string, out *engine.Output) {
	compares := s.changesRunningHosts() || (len(r.Uncopied.Hosts) > 0 && !s.Plan.RunsKubespray())
	if !compares && !s.Checks && !s.Plan.RunsKubespray() {
		return
	}
	var err error
	// Labels and taints need no facts, unless the user's own templates take them into a file.
	if traced := s.Plan.Change.Traced(); len(traced) > 0 && len(r.Uncopied.Hosts) == 0 && marks.AreVariables(traced) {
		if report, err := s.Render(ctx, Facts{}); err == nil && rollout.OnlyMarks(report) {
			r.Rendered, r.Facts = report, Facts{}
			return
		}
	}
	if compares && s.Unrenderable == nil {
		if r.Facts, err = s.Kubespray.Facts(ctx, s.Nodes, running, out); err != nil {
			r.Facts, r.Unknown = nil, fmt.Errorf("the hosts' facts: %w", err)
			s.Plan.RunWhole("the hosts' facts could not be gathered")
		}
	}
	if r.Rendered, err = s.Render(ctx, r.Facts); err != nil {
		s.Plan.RunWhole("kud cannot go through its tasks: " + out.Summary(err))
		return
	}
	s.Plan.Trace(r.Rendered)
	r.Uncopied.Paths = r.Rendered.ManagedFiles()
	for host, facts := range r.Facts {
		maps.Copy(facts, r.Rendered.Facts[host])
	}
}

// choose gives each host its rendered files, and says what kubespray does on it.
func (s Survey) choose(hosts []rollout.Host, r *Result) {
	rendered, change := map[string][]render.File{}, s.Plan.Change
	if r.Rendered != nil && r.Facts != nil {
		for _, file := range r.Rendered.Files {
			rendered[file.Host] = append(rendered[file.Host], file)
		}
	}
	reached := map[string]bool{}
	for _, host := range change.Hosts() {
		reached[host] = s.changesRunningHosts()
	}
	for i := range hosts {
		host := &hosts[i]
		host.Rendered, host.Whole, host.Rolls = rendered[host.Name], reached[host.Name] && len(change.Traced()) == 0, reached[host.Name] && change.Rolls()
		// One that --limit leaves out has older variables.
		host.TrustsTemplates = host.TrustsTemplates && !host.Whole && !slices.Contains(change.Waiting, host.Name)
	}
}
