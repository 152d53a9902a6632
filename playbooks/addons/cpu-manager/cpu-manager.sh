#!/bin/bash
# Proves that a Guaranteed pod gets a CPU that no other pod may use.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

nodes=$(nodes_with_kubelet '"cpuManagerPolicy":"static"')
[[ -n $nodes ]] || fail "no kubelet has the static CPU policy"
read -r cpus node _ <<<"$nodes"
((cpus >= 2)) || skip "no node has a second CPU to give away"

create_scratch_namespace outside-kata
LIMITS="cpu: 1, memory: 32Mi" start_pod guaranteed "$(on_node "$node")" "sleep 3600"
own=$(cpus_of guaranteed)
[[ $own =~ ^[0-9]+$ ]] || fail "a pod that asked for one CPU may run on: $(xargs <<<"$own")"
start_pod shared "$(on_node "$node")" "sleep 3600"
if grep -qx "$own" <<<"$(cpus_of shared)"; then
    fail "another pod may run on CPU $own too"
fi
echo "on $node, a Guaranteed pod has CPU $own to itself"
