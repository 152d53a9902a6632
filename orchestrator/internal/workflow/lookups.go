package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// perRunEnvironment holds the variables that kud sets anew in each run.
var perRunEnvironment = []string{"PATH", "KUBECONFIG", "K8S_AUTH_KUBECONFIG", "ANSIBLE_CONFIG", "KUD_DEBUG"}

// lookups brings what Ansible's lookups give into the fingerprints, and into the plan what it cannot compare.
type lookups struct {
	plan    *plan.Plan
	journal *state.Journal
	folder  state.Folder
	hosts   []string
	// playbook is lookups.yml, and config an empty ansible.cfg: plan has no other, and must agree with apply.
	playbook, config string

	found      finding.Findings
	uncompared map[string][]string
	// filled is set once the journal's baseline has grown.
	filled bool
}

// ofKubespray returns the drift of kubespray's variables. version1 is the step's fingerprint without it.
func (l *lookups) ofKubespray(
	ctx context.Context, runner ansible.Runner, scope ansible.LookupScope, known fingerprint.Results, version1 string,
) fingerprint.Drift {
	if len(scope.Variables) > 0 {
		var defaults map[string]any
		defaults, scope.Extra = l.plan.AnsibleVariables()
		prepare := func() (*ansible.Runner, error) {
			return &runner, addInventoryFirst(&runner, map[string]any{"all": map[string]any{"vars": defaults}})
		}
		maps.Copy(known, l.evaluate(ctx, prepare, map[string]ansible.LookupScope{plan.Kubespray: scope})[plan.Kubespray])
	}
	return l.compare(plan.Kubespray, known, version1)
}

// ofAddons completes the fingerprints of the addons' steps, with one run of Ansible for all.
func (l *lookups) ofAddons(ctx context.Context, prepare runnerFunc, scopes map[string]ansible.LookupScope, fingerprints map[string]string) {
	if len(scopes) == 0 {
		return
	}
	results := l.evaluate(ctx, prepare, scopes, "kud_inventory_folder", "NO_PROXY", "no_proxy")
	for _, step := range slices.Sorted(maps.Keys(results)) {
		fingerprints[step] = l.compare(step, results[step], fingerprints[step]).Step(fingerprints[step])
	}
}

type runnerFunc func() (*ansible.Runner, error)

func (l *lookups) evaluate(
	ctx context.Context, prepare runnerFunc, scopes map[string]ansible.LookupScope, ownEnvironment ...string,
) (results map[string]map[string]ansible.LookupResult) {
	runner, err := prepare()
	if err == nil {
		// Only some commands have connected by now, and all must agree.
		runner.Env = append(slices.Clone(runner.Env), "ANSIBLE_CONFIG="+l.config, "KUBECONFIG=", "K8S_AUTH_KUBECONFIG=")
		results, err = runner.Lookups(ctx, l.playbook, ansible.LookupRequest{
			Scopes: scopes, Folders: []string{runner.WorkDir, string(l.folder)}, OwnEnvironment: append(ownEnvironment, perRunEnvironment...),
			Written: []string{l.folder.Artifacts() + "/", l.folder.Path("credentials") + "/"},
		})
	}
	if err != nil {
		steps := slices.Sorted(maps.Keys(scopes))
		l.found.Add(finding.Error, fingerprint.LookupCheck, fmt.Sprintf("Ansible could not evaluate the lookups for %s: %v", finding.List(steps), err),
			"Check that this Ansible runs. To go on without comparing what they give, add --skip-check lookup.")
		for _, step := range steps {
			l.uncompared[step] = []string{"a lookup"}
		}
	}
	return results
}

func (l *lookups) compare(step string, now fingerprint.Results, version1 string) fingerprint.Drift {
	doubts, names := now.Doubts(step)
	l.found = append(l.found, doubts...)
	l.uncompared[step] = append(l.uncompared[step], names...)
	baseline := fingerprint.Baseline(l.journal.Lookups[step])
	if baseline == nil {
		baseline = fingerprint.Baseline{}
	}
	added := baseline.Fill(now, l.hosts)
	if len(added) > 0 {
		if l.journal.Lookups == nil {
			l.journal.Lookups = map[string]map[string]map[string]string{}
		}
		l.journal.Lookups[step], l.filled = baseline, true
	}
	added = slices.DeleteFunc(added, func(name string) bool { return len(now[name].Digests) == 0 })
	if last := l.journal.Entry(step); len(added) > 0 && last.Status == state.Passed && last.Fingerprint == version1 {
		l.found = append(l.found, fingerprint.Unrecorded(step, added))
	}
	return baseline.Drift(now, l.hosts)
}
