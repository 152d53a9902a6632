//go:build lab

package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

// TestSharedCluster runs on one cluster from the stand-in for kubespray.
// Ansible, sshd, the nodes, the API server and Helm are real. Each scenario
// starts with no state and no webhook. LAB_REUSE=1 takes the running lab, whose
// cluster an earlier run with LAB_KEEP=1 left.
func TestSharedCluster(t *testing.T) {
	s := sharedCluster(t)
	for _, scenario := range []struct {
		name string
		run  func(*testing.T, *site)
	}{
		{"table", testWebhookTable},
		{"signals", testSignals},
		{"sigkill", testCleanUpAfterSIGKILL},
		{"closed stdout and lock", testClosedStdoutAndLock},
		{"permanent webhook", testPermanentWebhook},
		{"test outcomes", testOutcomes},
		{"addons of KUD", testAddonsOfKUD},
		{"failing addons", testFailingAddons},
		{"order and readiness", testOrderAndReadiness},
		{"upgrade and recovery", testUpgradeAndRecovery},
		{"prune", testPrune},
		{"manifests", testManifests},
		{"kubeconfig alone", testKubeconfigAlone},
		{"tests without their addons", testEveryTestFailsWithoutItsAddon},
		{"passwords and proxies", testPasswordsAndProxies},
		{"guards", testGuards},
		{"health", testHealthCanFail},
		{"only what is needed", testOnlyWhatIsNeeded},
		{"getting started", testGettingStarted},
		{"two controllers", testTwoControllers},
		{"two admins' files", testTwoAdminsFiles},
		{"broken parts", testBrokenPartsShow},
		{"interrupted repair", testInterruptedRepair},
		{"diff and drift", testDiffAndDrift},
		{"backup", testBackup},
		{"damaged journal", testDamagedJournal},
		{"planted secrets", testPlantedSecrets},
		{"rebuilt node", testRebuiltNode},
		{"kata proof can pass", testKataProofCanPass},
		{"interrupted kata", testInterruptedKata},
		{"upstream kata chart", testUpstreamKataChart},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			s.removeWebhook(t)
			s.forgetRecord(t)
			scenario.run(t, s)
		})
	}
}

func sharedCluster(t *testing.T) *site {
	if s := reuse(t, standIn(t)); s != nil {
		return s
	}
	s := boot(t, standIn(t), lab.Options{})
	t.Run("node faults", func(t *testing.T) { testNodeFaults(t, s) })
	t.Run("disks", func(t *testing.T) { testDisks(t, s) })
	j := s.newJob(t)
	installLikeCI(t, j)
	rerunWithoutKataProof(t, j)
	return s
}

func (s *site) forgetRecord(t *testing.T) {
	s.kubectl(t, "-n kube-system delete secret kud-record --ignore-not-found")
}

// givenToKubespray returns the variables that the stand-in was last given.
func (s *site) givenToKubespray(t *testing.T) map[string]any {
	var vars map[string]any
	require.NoError(t, json.Unmarshal([]byte(s.on(t, "node1", "cat /etc/kubernetes/standin-vars.json")), &vars))
	return vars
}

// quick leaves out the health check, where a scenario is about something else.
const quick = "KUD_SKIP_CHECKS=health"
