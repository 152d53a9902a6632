#!/bin/bash
# Proves that a virtual machine starts.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

require_kind virtualmachineinstances.kubevirt.io
[[ $(kubectl get kubevirts --all-namespaces --output 'jsonpath={.items[*].status.phase}') == Deployed ]] || fail "KubeVirt is not deployed"
emulated=$(kubectl get kubevirts --all-namespaces --output 'jsonpath={.items[*].spec.configuration.developerConfiguration.useEmulation}')
[[ $emulated == true || -n $(offered_resource devices.kubevirt.io/kvm) ]] || skip "no node has /dev/kvm, and useEmulation is off"

create_scratch_namespace outside-kata
# With no disk, it needs no image.
create <<EOF
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: proof}
spec:
  terminationGracePeriodSeconds: 0
  domain: {devices: {}, memory: {guest: 256Mi}}
EOF
await virtualmachineinstance/proof 'jsonpath={.status.phase}=Running' "the virtual machine did not start"
echo "a virtual machine runs"
