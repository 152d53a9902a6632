#!/bin/bash
# Proves that a Guaranteed pod gets CPUs of its own, all on one NUMA node.
set -euo pipefail
# shellcheck source=tests/_scratch.sh
source "$KUD_TEST_LIBRARY"

nodes=$(nodes_with_kubelet '"cpuManagerPolicy":"static".*"topologyManagerPolicy":"(best-effort|restricted|single-numa-node)"')
[[ -n $nodes ]] || fail "no kubelet has both a topology policy and the static CPU policy"
read -r cpus node _ <<<"$nodes"
((cpus >= 2)) || skip "no node has a second CPU to give away"
wanted=$((cpus >= 4 ? 2 : 1))

create_scratch_namespace outside-kata
LIMITS="cpu: $wanted, memory: 32Mi" start_pod guaranteed "$(on_node "$node")" "sleep 3600"
mapfile -t own < <(cpus_of guaranteed)
((${#own[@]} == wanted)) || fail "a pod that asked for $wanted CPUs may run on: ${own[*]}"
numa=$(for cpu in "${own[@]}"; do in_pod guaranteed ls "/sys/devices/system/cpu/cpu$cpu"; done | grep -x 'node[0-9]*' | sort -u) ||
    skip "the kernel of $node knows of no NUMA nodes"
[[ $numa != *$'\n'* ]] || fail "the pod's CPUs ${own[*]} are spread over $(xargs <<<"$numa")"
echo "on $node, a Guaranteed pod has CPUs ${own[*]}, all of NUMA $numa"
