#!/bin/bash
# Proves that a pod that asks for a virtual function gets its interface.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

require_kind sriovnetworknodestates.sriovnetwork.openshift.io
states=$(kubectl get sriovnetworknodestates --all-namespaces \
    --output 'jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name} {.status.syncStatus}{"\n"}{end}')
[[ -n $states ]] || fail "the operator has taken on no node"
while read -r operator node status; do
    [[ $status == Succeeded ]] || fail "the operator has not set up node $node: '$status'"
    home=$operator
done <<<"$states"

resource=$(offered_resource openshift.io/)
[[ -n $resource ]] || skip "no node offers a virtual function: it takes an SR-IOV card and a SriovNetworkNodePolicy"

create_scratch_namespace outside-kata
delete_on_exit --namespace "$home" sriovnetwork "$namespace"
kubectl create --filename - >/dev/null <<EOF
apiVersion: sriovnetwork.openshift.io/v1
kind: SriovNetwork
metadata: {name: $namespace, namespace: $home}
spec:
  resourceName: ${resource#*/}
  networkNamespace: $namespace
  ipam: '{"type": "host-local", "subnet": "198.18.1.0/24", "dataDir": "/run/kud-test"}'
EOF
await "network-attachment-definitions/$namespace" create "the operator made no attachment for the network"
METADATA="annotations: {k8s.v1.cni.cncf.io/networks: $namespace}" LIMITS="$resource: 1" run_pod with-function "" "ip -o -4 address"
[[ $(pod_output with-function | address_of net1) == 198.18.1.* ]] || fail "the pod got no interface from $resource"
echo "a pod got an interface from $resource"
