#!/bin/bash
# Proves that a pod that asks for a QuickAssist device sees it.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

require_kind qatdeviceplugins.deviceplugin.intel.com
[[ -n $(kubectl get qatdeviceplugins --output 'jsonpath={.items[*].status.controlledDaemonSet.name}') ]] ||
    fail "the operator runs no QatDevicePlugin"
nodes=$(kubectl get nodes --selector intel.feature.node.kubernetes.io/qat=true --output name)
[[ -n $nodes ]] || skip "no node has a QuickAssist device with the modules intel_qat and vfio_pci"
resource=$(offered_resource qat.intel.com/)
[[ -n $resource ]] || fail "a node has a QuickAssist device, but none offers qat.intel.com/*"

create_scratch_namespace outside-kata
LIMITS="$resource: 1" run_pod with-device "" "ls /dev/vfio || true"
[[ $(pod_output with-device) =~ [0-9] ]] || fail "the pod asked for $resource, and has no device in /dev/vfio"
echo "a pod got a device from $resource"
