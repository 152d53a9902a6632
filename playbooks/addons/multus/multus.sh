#!/bin/bash
# Proves that a pod that asks for a further network gets an interface in its range.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

require_kind network-attachment-definitions.k8s.cni.cncf.io
create_scratch_namespace outside-kata
# ptp leaves nothing behind on the node.
create <<EOF
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata: {name: further}
spec:
  config: '{"cniVersion": "0.4.0", "type": "ptp", "ipam": {"type": "host-local", "subnet": "198.18.0.0/24", "dataDir": "/run/kud-test"}}'
EOF
METADATA="annotations: {k8s.v1.cni.cncf.io/networks: further}" run_pod attached "" "ip -o -4 address"
address=$(pod_output attached | address_of net1)
[[ $address == 198.18.0.* ]] || fail "the pod has no interface net1 in 198.18.0.0/24"
echo "the pod's net1 has the address $address"
