#!/bin/bash
# Proves that two pods reach each other over an OVN subnet.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

require_kind subnets.kubeovn.io
create_scratch_namespace outside-kata
provider=overlay.$namespace.ovn
delete_on_exit subnets.kubeovn.io "$namespace"
create <<EOF
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata: {name: overlay}
spec:
  config: '{"cniVersion": "0.3.1", "type": "kube-ovn", "server_socket": "/run/openvswitch/kube-ovn-daemon.sock", "provider": "$provider"}'
---
apiVersion: kubeovn.io/v1
kind: Subnet
metadata: {name: $namespace}
spec: {protocol: IPv4, cidrBlock: 198.18.2.0/24, gateway: 198.18.2.1, provider: $provider}
EOF
await "subnets.kubeovn.io/$namespace" condition=Ready "the subnet did not come up"
for pod in server client; do
    METADATA="annotations: {k8s.v1.cni.cncf.io/networks: overlay}" start_pod "$pod" "" "$serve"
done
address=$(in_pod server ip -o -4 address | address_of net1)
[[ $address == 198.18.2.* ]] || fail "the pod has no interface net1 in the subnet"
eventually reaches client "$address" || fail "the pods do not reach each other over the subnet"
echo "two pods reach each other over an OVN subnet"
