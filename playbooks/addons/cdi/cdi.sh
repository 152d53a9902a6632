#!/bin/bash
# Proves that a disk is written into a new volume.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

require_kind datavolumes.cdi.kubevirt.io
[[ $(kubectl get cdis --output 'jsonpath={.items[*].status.phase}') == Deployed ]] || fail "CDI is not deployed"
defaults=$(kubectl get storageclasses --output 'jsonpath={.items[*].metadata.annotations.storageclass\.kubernetes\.io/is-default-class}')
[[ $defaults == *true* ]] || skip "the cluster has no default StorageClass"

create_scratch_namespace outside-kata
create <<EOF
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata:
  name: proof
  annotations: {cdi.kubevirt.io/storage.bind.immediate.requested: "true"}
spec:
  source: {blank: {}}
  pvc: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
EOF
await datavolume/proof 'jsonpath={.status.phase}=Succeeded' "the disk was not written"
echo "a blank disk was written into a volume"
