package files_test

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
)

// ledger maps each of kubespray's files to what kud does about its assertions.
type ledger map[string]struct {
	// Given are valid variables that lead kubespray to the file.
	Given   vars
	Entries map[string]entry `yaml:"assertions"`
}

// entry has exactly one of Check, Node and Reason.
type entry struct {
	// Check refuses a cluster that has these Vars or Hosts.
	Check string
	Vars  vars
	Hosts string
	// Node names the check on nodes.
	Node   string
	Reason string
	// Releases is empty for all.
	Releases []string
}

func (e entry) isIn(release kubespray.Release) bool {
	return len(e.Releases) == 0 || slices.Contains(e.Releases, release.Tag)
}

func readLedger(t *testing.T) (l ledger) {
	content, err := os.ReadFile("testdata/assertions.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.Load(content, &l, yaml.WithKnownFields()))
	return l
}

func TestEveryAssertionOfTheCheckoutIsInTheLedger(t *testing.T) {
	dir, release := checkout(t)
	unlisted := assertionsIn(t, dir)
	for file, listed := range readLedger(t) {
		for id, e := range listed.Entries {
			_, found := unlisted[place{file, id}]
			assert.Equal(t, found, e.isIn(release), "whether %s has the assertion %s in %s", release.Tag, id, file)
			delete(unlisted, place{file, id})
		}
	}
	for at, condition := range unlisted {
		t.Errorf("testdata/assertions.yaml lacks %s in %s:\n%s", at.id, at.file, condition)
	}
}

func TestWhatKubesprayWouldStopAtIsRefused(t *testing.T) {
	for file, listed := range readLedger(t) {
		for id, e := range listed.Entries {
			t.Run(id, func(t *testing.T) {
				require.Len(t, slices.DeleteFunc([]string{e.Check, e.Node, e.Reason}, func(s string) bool { return s == "" }), 1, file)
				for _, release := range kubespray.Releases {
					if e.Check != "" && e.isIn(release) {
						require.Empty(t, refusals(t, release, "", listed.Given), "%s of %s", file, release.Tag)
						require.Contains(t, refusals(t, release, e.Hosts, listed.Given, e.Vars), e.Check, "%s of %s", file, release.Tag)
					}
				}
			})
		}
	}
}

// refusals goes through the planner, which judges some variables itself and overrides others.
func refusals(t *testing.T, release kubespray.Release, hosts string, layers ...vars) (checks []string) {
	shared := vars{}
	for _, layer := range layers {
		maps.Copy(shared, layer)
	}
	in := plan.Input{Config: config.Config{Name: "edge"}, Folder: "/state/edge", Release: release}
	in.Inventory, in.Outline = clusterOf(t, hosts, shared, nil)
	for _, f := range plan.Make(in).Findings {
		if f.Severity == finding.Error {
			checks = append(checks, f.Check)
		}
	}
	return checks
}

func TestALivingClusterIsTestedWhateverItsFilesSay(t *testing.T) {
	in := plan.Input{Goal: plan.Test, Config: config.Config{Name: "edge"}, Folder: "/state/edge", Release: kubespray.Releases[0]}
	in.Inventory, in.Outline = clusterOf(t, "c c Node:w", vars{"kube_version": "1.25.0", "dns_mode": "kubedns", "helm_enabled": "yes"}, nil)
	require.NoError(t, plan.Make(in).Findings.Err())
	in.Goal = plan.Apply
	require.Len(t, plan.Make(in).Findings.Err(), 5)
}
