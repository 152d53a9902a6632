#!/bin/bash
# Proves that nodes carry true feature labels, and that a pod can select one.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

label=feature.node.kubernetes.io/kernel-version.full

labelled_nodes() {
    kubectl get nodes --selector "$label" --output \
        "jsonpath={range .items[*]}{.metadata.name} {.metadata.labels.${label//./\\.}} {.status.nodeInfo.kernelVersion}{'\n'}{end}"
}

require_kind nodefeatures.nfd.k8s-sigs.io
for _ in {1..30}; do
    nodes=$(labelled_nodes)
    [[ -z $nodes ]] || break
    sleep 2
done
[[ -n $nodes ]] || fail "no node has the label $label"

while read -r node labelled kernel; do
    # A label cannot hold every character of a kernel's name.
    [[ ${labelled//[^[:alnum:]]/} == "${kernel//[^[:alnum:]]/}" ]] ||
        fail "node $node is labelled with kernel $labelled, but runs $kernel"
    selected=$labelled
done <<<"$nodes"

create_scratch_namespace
run_pod selects-kernel "nodeSelector: {$label: '$selected'}" true
echo "a pod that selects kernel $selected ran on $(pod_field selects-kernel .spec.nodeName)"
