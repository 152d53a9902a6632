#!/bin/bash
# Proves that Kata pods run in a VM: their kernel is not their node's.
#
# KATA_RUNTIMECLASSES lists the classes to prove. KATA_WEBHOOK_CLASS, when set,
# is the class that the webhook must give to a pod that names none.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source ./_scratch.sh

faults=()

prove_vm() {
    local pod=$1 node guest host
    node=$(pod_field "$pod" .spec.nodeName)
    guest=$(kubectl --namespace "$namespace" logs "$pod")
    host=$(kubectl get node "$node" --output 'jsonpath={.status.nodeInfo.kernelVersion}')
    echo "pod $pod has kernel $guest, its node $node has $host"
    if [[ -z $guest || -z $host ]]; then
        faults+=("the kernel of pod $pod or of node $node is unknown")
    elif [[ $guest == "$host" ]]; then
        faults+=("pod $pod sees the kernel of node $node")
    fi
}

create_scratch_namespace
architectures=$(kubectl get nodes --selector katacontainers.io/kata-runtime=true \
    --output 'jsonpath={.items[*].status.nodeInfo.architecture}')
[[ -n $architectures ]] || fail "no node has the label katacontainers.io/kata-runtime=true: Kata is not installed"

proven=0
for class in $KATA_RUNTIMECLASSES; do
    spec="runtimeClassName: $class"
    if [[ $class == kata-clh* ]]; then
        if [[ $architectures != *amd64* ]]; then
            echo "$class is left out: it runs on amd64 only"
            continue
        fi
        spec+=$'\n  nodeSelector: {kubernetes.io/arch: amd64}'
    fi
    run_pod "$class" "$spec" "uname -r"
    prove_vm "$class"
    proven=$((proven + 1))
done
((proven > 0)) || fail "none of the classes '$KATA_RUNTIMECLASSES' can run on these nodes"

if [[ -n ${KATA_WEBHOOK_CLASS:-} ]]; then
    run_pod no-class "" "uname -r"
    given=$(pod_field no-class .spec.runtimeClassName)
    [[ $given == "$KATA_WEBHOOK_CLASS" ]] || faults+=("the webhook gave pod no-class the class '$given', not $KATA_WEBHOOK_CLASS")
    prove_vm no-class
else
    echo "the webhook is not active, so its part of the test is skipped"
fi

if ((${#faults[@]} > 0)); then
    summary=$(printf '%s; ' "${faults[@]}")
    fail "Kata is not proven: ${summary%; }"
fi
