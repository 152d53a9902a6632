package kube

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnUpgradeStartsWithTheNewFlagsAndImages(t *testing.T) {
	const stored = `{apiVersion: kubeadm.k8s.io/v1beta4, imageRepository: old.example, scheduler: {extraArgs: [{name: feature-gates, value: A=true}, {name: v, value: "2"}]}}`
	for repository, want := range map[string]string{"": "old.example", "new.example/site": "new.example/site"} {
		changed, err := forUpgrade(stored, repository, map[string]map[string]string{"scheduler": {"feature-gates": ""}})
		require.NoError(t, err)
		require.YAMLEq(t, `{apiVersion: kubeadm.k8s.io/v1beta4, imageRepository: `+want+`, scheduler: {extraArgs: [{name: v, value: "2"}]}}`, changed)
	}
}
