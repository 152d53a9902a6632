package cli_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const threeHosts = `hosts:
  - {name: a, address: 192.0.2.1, roles: [control-plane, etcd, worker], vars: {kubelet_feature_gates: [MemoryQoS=true]}}
  - {name: b, address: 192.0.2.2, roles: [etcd], vars: {kubelet_feature_gates: [MemoryQoS=true]}}
  - {name: c, address: 192.0.2.3, roles: [etcd], vars: {kubelet_feature_gates: [MemoryQoS=true]}}
`

func (p plan) givenToKubespray(name string) any {
	for _, step := range p.Steps {
		if step.Name == "kubespray" {
			return step.Vars[name]
		}
	}
	return nil
}

func TestNoListOfGatesReplacesAnother(t *testing.T) {
	p := planOf(t, 0, "-f", clusterFile(t, threeHosts+`kubespray: {vars: {kube_feature_gates: [WatchList=false, EventedPLEG=true]}}
kubernetes:
  version: 1.34.3
  featureGates: {WatchList: true}
  scheduler: {featureGates: {EventedPLEG: false}}
`))
	require.Equal(t, []any{"WatchList=true", "EventedPLEG=true"}, p.givenToKubespray("kube_feature_gates"))
	require.Equal(t, []any{"WatchList=true", "EventedPLEG=true", "MutatingAdmissionPolicy=true"}, p.givenToKubespray("kube_apiserver_feature_gates"))
	require.Equal(t, []any{"WatchList=true", "EventedPLEG=true", "MemoryQoS=true"}, p.givenToKubespray("kubelet_feature_gates"))
	require.Equal(t, []any{"WatchList=true", "EventedPLEG=false"}, p.givenToKubespray("kube_scheduler_feature_gates"))
	require.Nil(t, p.givenToKubespray("kube_proxy_feature_gates"))
	require.Contains(t, p.stepNames(), "health feature-gates")
}

func TestEachWrongGateHasItsLine(t *testing.T) {
	file := clusterFile(t, threeHosts+`kubernetes:
  version: 1.35.4
  featureGates:
    WatchLst: true
    CSIMigration: true
    SidecarContainers: false
  kubelet:
    featureGates: {GangScheduling: true}
`)
	p := planOfFile(t, 2, "-f", file)
	require.Len(t, p.errors(), 4)
	stdout, _ := kud(t, 2, "kud", "plan", "-f", file)
	for _, said := range []string{
		`:10: .*WatchLst.*\n.*Did you mean WatchList`, `:11: .*removed in 1.27`, `:12: .*locked to true`, `:14: .*needs GenericWorkload`,
	} {
		require.Regexp(t, said, stdout)
	}
}

func TestVolumesInThePlan(t *testing.T) {
	p := planOf(t, 0, "-f", clusterFile(t, threeHosts+"etcd: {volume: {device: /dev/sdb, hosts: [{name: b, id: vol-0abc}]}}\n"))
	require.Contains(t, p.stepNames(), "preconfigure etcd-volume kubespray")
	require.Equal(t, "/var/lib/etcddisk/etcd", p.givenToKubespray("etcd_data_dir"))

	for setting, said := range map[string]string{
		"etcd: {volume: {id: vol-0abc}}":                                                "is given to both a and b",
		"etcd: {volume: {id: '42'}}":                                                    "the cloud is not named",
		"etcd: {volume: {hosts: [{name: d, device: /dev/sdb}]}}":                        "d, which runs no etcd",
		"etcd: {volume: {device: /dev/sdb}}\nkubespray: {vars: {etcd_data_dir: /data}}": "would keep etcd off its volume",
	} {
		require.Contains(t, planOf(t, 2, "-f", clusterFile(t, threeHosts+setting+"\n")).said(), said)
	}
}
