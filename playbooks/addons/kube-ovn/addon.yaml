---
apiVersion: kud/v1
kind: Addon
description: OVN networks for pods, beside the cluster's own
version: v1.16.2
kubernetes: ">=1.31"
requires: [multus]
conflicts: {kube_network_plugin: kube-ovn}
namespace: kube-system
nodeLabels:
  control-plane: {kube-ovn/role: master}
images: ["docker.io/kubeovn/kube-ovn:$VERSION"]
install:
  - chart: oci://ghcr.io/kubeovn/charts/kube-ovn-v2
    values:
      # The first configuration by name is the cluster's own network.
      cni: {nonPrimaryCNI: true, configPriority: "99"}
