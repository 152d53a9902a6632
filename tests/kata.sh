#!/bin/bash
# Proves that Kata pods run in a VM: their kernel is not their node's. From there, they must reach a Service.
#
# KATA_RUNTIMECLASSES lists the classes to prove. KATA_WEBHOOK_CLASS, when set,
# is the class that the webhook must give to a pod that names none. KATA_SERVICE, when
# set, is the name of a Service with the port 443.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source ./_scratch.sh

faults=()

probe="uname -r"
if [[ -n ${KATA_SERVICE:-} ]]; then
    probe+="; for try in 1 2 3; do if timeout 20 nc $KATA_SERVICE 443 </dev/null; then echo reached; break; fi; sleep 2; done"
fi

prove_vm() {
    local pod=$1 node said guest host
    node=$(pod_field "$pod" .spec.nodeName)
    said=$(kubectl --namespace "$namespace" logs "$pod")
    guest=${said%%$'\n'*}
    host=$(kubectl get node "$node" --output 'jsonpath={.status.nodeInfo.kernelVersion}')
    echo "pod $pod has kernel $guest, its node $node has $host"
    if [[ -z $guest || -z $host ]]; then
        faults+=("the kernel of pod $pod or of node $node is unknown")
    elif [[ $guest == "$host" ]]; then
        faults+=("pod $pod sees the kernel of node $node")
    fi
    if [[ -z ${KATA_SERVICE:-} ]]; then
        echo "the cluster is not known to have service DNS, so no Service is asked"
    elif [[ $said == *$'\n'reached ]]; then
        echo "pod $pod reaches $KATA_SERVICE"
    else
        echo "$said"
        echo "A network plugin that balances Services at the node's sockets misses a VM. For Cilium, set socketLB.hostNamespaceOnly."
        faults+=("pod $pod cannot reach the Service $KATA_SERVICE")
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
    run_pod "$class" "$spec" "$probe"
    prove_vm "$class"
    proven=$((proven + 1))
done
((proven > 0)) || fail "none of the classes '$KATA_RUNTIMECLASSES' can run on these nodes"

if [[ -n ${KATA_WEBHOOK_CLASS:-} ]]; then
    run_pod no-class "" "$probe"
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
