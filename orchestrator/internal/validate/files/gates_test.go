package files_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/validate/files"
)

func TestGatesThatNeedOthers(t *testing.T) {
	const refused, newest = "error feature-gate", "kube_version: 1.35.4, "
	judge(t, map[string]sample{
		"one that is off by default": {all: newest + "kube_feature_gates: [GangScheduling=true]", want: refused,
			says: "needs GenericWorkload"},
		"both on":            {all: newest + "kube_feature_gates: [GangScheduling=true, GenericWorkload=true]"},
		"all alpha gates on": {all: newest + "kube_feature_gates: [GangScheduling=true, AllAlpha=true]"},
		"one that a default needs": {all: newest + "kubelet_feature_gates: [GracefulNodeShutdown=false]", want: refused,
			says: "GracefulNodeShutdownBasedOnPodPriority off"},
		"both off": {all: newest + "kubelet_feature_gates: [GracefulNodeShutdown=false, " +
			"GracefulNodeShutdownBasedOnPodPriority=false]"},
		"a list that replaces the other": {
			all: newest + "kube_feature_gates: [GenericWorkload=true], kube_scheduler_feature_gates: [GangScheduling=true]", want: refused,
		},
		"before components check it": {all: "kube_feature_gates: [ClusterTrustBundleProjection=true]", want: "warning feature-gate"},
		"a default, before that":     {all: "kubelet_feature_gates: [GracefulNodeShutdown=false]"},
	})
}

// refusedGates asks kud about all gates of its table at once, with one value.
func refusedGates(t *testing.T, version string, names []string, on bool) map[string]bool {
	found := sample{change: func(in *files.Input) {
		in.Fallback["kube_version"] = version
		for i, name := range names {
			in.Gates = append(in.Gates, config.Gate{Name: name, On: on, File: "cluster.yaml", Line: i + 1})
		}
	}}.findings(t)
	refused := map[string]bool{}
	for _, finding := range found {
		if finding.Check == "feature-gate" {
			refused[names[finding.Line-1]] = true
		}
	}
	return refused
}

// KUBERNETES_BINARIES lists folders with the programs of one release each. With --version they check their gates, and start nothing.
func TestTheTableAgreesWithRealBinaries(t *testing.T) {
	folders := filepath.SplitList(os.Getenv("KUBERNETES_BINARIES"))
	if len(folders) == 0 {
		t.Skip("KUBERNETES_BINARIES is not set")
	}
	table, err := os.ReadFile("gates/gates.txt")
	require.NoError(t, err)
	names := regexp.MustCompile(`(?m)^\w+`).FindAllString(string(table), -1)
	for _, folder := range folders {
		run := func(program string, args ...string) (string, error) {
			said, err := exec.Command(filepath.Join(folder, program), args...).CombinedOutput()
			return string(said), err
		}
		said, err := run("kube-scheduler", "--version")
		require.NoError(t, err, said)
		version := regexp.MustCompile(`1\.\d+\.\d+`).FindString(said)
		t.Run(version, func(t *testing.T) {
			for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy"} {
				help, _ := run(program, "--help")
				listed := regexp.MustCompile(`(\w+)=true\|false \(`).FindAllStringSubmatch(help, -1)
				require.NotEmpty(t, listed, program)
				for _, match := range listed {
					require.Contains(t, names, match[1], program)
				}
			}
			neverOn := refusedGates(t, version, names, true)
			for on, refused := range map[bool]map[string]bool{true: neverOn, false: refusedGates(t, version, names, false)} {
				var accepted []string
				for _, name := range names {
					setting := fmt.Sprintf("%s=%t", name, on)
					if !refused[name] {
						accepted = append(accepted, setting)
					} else if said, err := run("kube-scheduler", "--version", "--feature-gates="+setting); err == nil ||
						!strings.Contains(said, name) {
						t.Errorf("kud refuses %s, which the scheduler takes", setting)
					}
				}
				for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
					if said, err := run(program, "--version", "--feature-gates="+strings.Join(accepted, ",")); err != nil {
						t.Errorf("%s refuses what kud takes: %s", program, said[max(0, len(said)-300):])
					}
				}
				t.Logf("set to %t, %d gates are taken and %d refused", on, len(accepted), len(refused))
			}
		})
	}
}
