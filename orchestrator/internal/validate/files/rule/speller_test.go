package rule

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/kubespray"
)

func TestOnlyAMisspellingGetsASuggestion(t *testing.T) {
	speller := NewSpeller(slices.Sorted(maps.Keys(kubespray.Releases[0].Facts().Defaults)))
	for name, meant := range map[string]string{
		"kube_verison": "kube_version", "helm_enable": "helm_enabled", "kube_pod_subnet": "kube_pods_subnet",
		"kube_service_address": "kube_service_addresses", "metal_lb_enabled": "metallb_enabled", "dsn_mode": "dns_mode",
		"contaner_manger": "container_manager",

		"krew_enabled": "", "nfs_enabled": "", "efk_enabled": "", "kube_dns_version": "", "cri_version": "", "ceph_version": "",
	} {
		require.Equal(t, meant, speller.Meant(name), name)
	}
}
