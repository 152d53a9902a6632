package plan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/state"
)

func TestPruneTakesOnlyTheKindsThatTheRunLists(t *testing.T) {
	ref := func(kind, namespace, name string) manifest.Ref {
		return manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name}
	}
	deployed := []state.Deployed{
		{Name: "nfd", Made: []manifest.Ref{ref("Release", "nfd", "nfd")}},
		{Name: Manifests, Made: []manifest.Ref{ref("Namespace", "", "data"), ref("ConfigMap", "default", "kept"), ref("Node", "", "n"), ref("ConfigMap", "default", "old")}},
		{Name: Machines, Made: []manifest.Ref{ref("MachineDeployment", "kube-system", "a"), ref("MachineDeployment", "kube-system", "b")}},
		{Name: "cloud/csi", Made: []manifest.Ref{ref("Release", "csi", "csi")}},
	}
	for _, c := range []struct {
		adjust       func(*Input)
		want         string
		confirmation Confirmation
	}{
		{func(*Input) {}, "[]", Required},
		{func(in *Input) { in.Config.Addons = []string{} }, "[the addon nfd, with:\n  Release nfd/nfd]", OnTerminal},
		{func(in *Input) {
			in.Config.Manifests, in.ManifestObjects = []string{"site.yaml"}, []manifest.Ref{ref("ConfigMap", "", "kept"), ref("Node", "", "n")}
		}, "[of the set of manifests:\n  ConfigMap default/old]", OnTerminal},
		{func(in *Input) {
			in.Config.Terraform = config.Terraform{Source: "out.json", Workers: []config.WorkerSet{{Name: "a"}}}
		}, "[of the output kubeone_workers:\n  MachineDeployment kube-system/b]", Required},
	} {
		p := world{has: hosts("c1"), wants: hosts("c1"), adjust: func(in *Input) { in.Config.Prune, in.Deployed = true, deployed; c.adjust(in) }}.plan()
		require.Equal(t, c.want, fmt.Sprint(p.Change.Removals))
		require.Len(t, p.Impacts(c.confirmation), len(p.Change.Removals))
	}
}
