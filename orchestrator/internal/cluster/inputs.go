package cluster

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// perRunEnvironment holds the variables that kud sets anew in each run.
var perRunEnvironment = []string{"PATH", "KUBECONFIG", "K8S_AUTH_KUBECONFIG", "ANSIBLE_CONFIG", "KUD_DEBUG"}

// Inputs is what the fingerprints of the steps that run playbooks are made of: files, variables, and what Ansible's lookups give.
type Inputs struct {
	Variables *fingerprint.Variables
	// Playbooks returns the files of every addon's playbook, by its path.
	Playbooks func() map[string]*fingerprint.Source
	Nodes     *Nodes
	Store     *Store
	Hosts     []string

	// Findings and Uncompared tell of the lookups that kud cannot compare, the second by step.
	Findings   finding.Findings
	Uncompared map[string][]string
}

// Getenv returns a step's view of the environment, without what kud sets anew in each run.
func Getenv(testImage string) func(name string) string {
	return func(name string) string {
		if name == "KUD_TEST_IMAGE" {
			return testImage
		} else if slices.Contains(perRunEnvironment, name) {
			return ""
		}
		return os.Getenv(name)
	}
}

// Evaluate has one run of Ansible, set up as for a playbook, evaluate the lookups of some steps.
func (in *Inputs) Evaluate(
	ctx context.Context, as Playbook, scopes map[string]ansible.LookupScope, ownEnvironment ...string,
) (results map[string]map[string]ansible.LookupResult) {
	work, folder := in.Nodes.work, in.Store.Folder
	// Only some commands have kubespray's ansible.cfg or a connection by now, and all must agree.
	runner, err := in.Nodes.Prepare(as.WithEnv("ANSIBLE_CONFIG="+work.Path("ansible.cfg"), "KUBECONFIG=", "K8S_AUTH_KUBECONFIG="))
	if err == nil {
		results, err = runner.Lookups(ctx, work.Path("playbooks", "lookups.yml"), ansible.LookupRequest{
			Scopes: scopes, Folders: []string{runner.WorkDir, string(folder)}, OwnEnvironment: append(ownEnvironment, perRunEnvironment...),
			Written: []string{folder.Artifacts() + "/", folder.Path("credentials") + "/"},
		})
	}
	if err != nil {
		steps := slices.Sorted(maps.Keys(scopes))
		in.Findings.Add(finding.Error, fingerprint.LookupCheck,
			fmt.Sprintf("Ansible could not evaluate the lookups for %s: %v", finding.List(steps), err),
			"Check that this Ansible runs. To go on without comparing what they give, add --skip-check lookup.")
		for _, step := range steps {
			in.Uncompared[step] = []string{"a lookup"}
		}
	}
	return results
}

// Drift returns how a step's lookups differ from the first that were seen. version1 is the step's fingerprint without them.
func (in *Inputs) Drift(step string, now fingerprint.Results, version1 string) fingerprint.Drift {
	doubts, names := now.Doubts(step)
	in.Findings, in.Uncompared[step] = append(in.Findings, doubts...), append(in.Uncompared[step], names...)
	baseline := fingerprint.Baseline(in.Store.Journal().Lookups[step])
	if baseline == nil {
		baseline = fingerprint.Baseline{}
	}
	added := baseline.Fill(now, in.Hosts)
	if len(added) > 0 {
		in.Store.MarkUnshared()
		in.Store.Amend(func(journal *state.Journal) {
			if journal.Lookups == nil {
				journal.Lookups = map[string]map[string]map[string]string{}
			}
			journal.Lookups[step] = baseline
		})
	}
	added = slices.DeleteFunc(added, func(name string) bool { return len(now[name].Digests) == 0 })
	if last := in.Store.Journal().Entry(step); len(added) > 0 && last.Status == state.Passed && last.Fingerprint == version1 {
		in.Findings = append(in.Findings, fingerprint.Unrecorded(step, added))
	}
	return baseline.Drift(now, in.Hosts)
}
