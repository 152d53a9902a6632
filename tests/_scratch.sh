#!/bin/bash
# Shared by the tests, which find it as $KUD_TEST_LIBRARY. docs/guides/write-an-addon.md says which parts are stable.

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

require_kind() {
    local found
    found=$(kubectl get customresourcedefinition "$1" --ignore-not-found --output name)
    [[ -n $found ]] || fail "the cluster has no $1: the addon is not installed"
}

eventually() {
    for _ in {1..30}; do
        if "$@"; then return; fi
        sleep 2
    done
    return 1
}

further_objects=()

# delete_on_exit ARGUMENT...: for one object outside the namespace, as kubectl delete would name it.
delete_on_exit() {
    further_objects=("$@")
}

clean_up() {
    kubectl delete namespace "$namespace" --wait=false >/dev/null
    if ((${#further_objects[@]} > 0)); then
        kubectl delete --ignore-not-found --wait=false "${further_objects[@]}" >/dev/null
    fi
}

# create_scratch_namespace [outside-kata]: creates a namespace, in $namespace, that is deleted
# when the script exits. The label lets kud delete one that a killed run left behind.
# shellcheck disable=SC2120
create_scratch_namespace() {
    namespace=$(
        kubectl create --filename - --output 'jsonpath={.metadata.name}' <<EOF
apiVersion: v1
kind: Namespace
metadata:
  generateName: kud-test-
  labels: {kud/scratch: "true"${1:+, kud/kata-webhook: skip}}
EOF
    )
    trap clean_up EXIT
    trap 'exit 143' TERM
    # No pod is admitted before this account exists.
    kubectl --namespace "$namespace" wait --for=create serviceaccount/default --timeout=60s >/dev/null
}

create() {
    kubectl --namespace "$namespace" create --filename - >/dev/null
}

# await KIND/NAME STATE COMPLAINT: STATE is as for kubectl wait --for. It waits five minutes, but not for what has failed.
await() {
    local deadline=$((SECONDS + 300)) said
    until said=$(kubectl --namespace "$namespace" wait "$1" --for="$2" --timeout=10s 2>&1); do
        sleep 1
        if [[ $said == *"(NotFound)"* ]] || ((SECONDS >= deadline)) ||
            [[ $(kubectl --namespace "$namespace" get "$1" --output 'jsonpath={.status.phase}') == Failed ]]; then
            echo "$said"
            kubectl --namespace "$namespace" describe "$1" || true
            fail "$3: $(kubectl --namespace "$namespace" get events \
                --field-selector "involvedObject.name=${1#*/},type=Warning" --output 'jsonpath={.items[*].message}' | head -c 400)"
        fi
    done
}

create_pod() {
    create <<EOF
apiVersion: v1
kind: Pod
metadata: {name: $1, ${METADATA:-}}
spec:
  $2
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  securityContext: {runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: test
      image: "$KUD_TEST_IMAGE"
      command: [sh, -c, "$3"]
      resources: {limits: {${LIMITS:-}}}
      volumeMounts: [${MOUNTS:-}]
      securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
EOF
}

# run_pod NAME SPEC COMMAND: runs a shell command in a pod, and waits for it to succeed. SPEC is
# one further line of the pod's spec. METADATA and LIMITS, when set, hold further keys of those,
# and MOUNTS the container's volumeMounts.
run_pod() {
    create_pod "$@"
    await "pod/$1" 'jsonpath={.status.phase}=Succeeded' "pod $1 did not run"
}

# start_pod is run_pod for a command that goes on running.
start_pod() {
    create_pod "$@"
    await "pod/$1" condition=Ready "pod $1 did not start"
}

pod_field() {
    kubectl --namespace "$namespace" get pod "$1" --output "jsonpath={$2}"
}

pod_output() {
    kubectl --namespace "$namespace" logs "$1" --container test
}

in_pod() {
    kubectl --namespace "$namespace" exec "$1" --container test -- "${@:2}"
}

# shellcheck disable=SC2034
serve="httpd -f -p 8080 -h /etc"

# reaches POD HOST: asks a pod that runs $serve.
reaches() {
    in_pod "$1" wget -q -T 5 -O /dev/null "http://$2:8080/hosts"
}

# address_of INTERFACE: reads the output of ip -o -4 address.
address_of() {
    awk -v name="$1" '$2 == name { sub("/.*", "", $4); print $4 }'
}

# offered_resource PREFIX: prints the name of a resource that some node has more than none of.
offered_resource() {
    # shellcheck disable=SC2016
    kubectl get nodes --output 'go-template={{range .items}}{{range $name, $count := .status.allocatable}}{{$name}} {{$count}}{{"\n"}}{{end}}{{end}}' |
        awk -v prefix="$1" 'index($1, prefix) == 1 && $2 != "0" && !found++ { print $1 }'
}

# nodes_with_kubelet PATTERN: prints "CPUS NAME" for the nodes whose kubelet's configuration matches.
# Those with the most CPUs come first, and the control plane, whose own pods take most of one, comes last.
nodes_with_kubelet() {
    local selector cpus node
    for selector in '!node-role.kubernetes.io/control-plane' node-role.kubernetes.io/control-plane; do
        kubectl get nodes --selector "$selector" --output 'jsonpath={range .items[*]}{.status.capacity.cpu} {.metadata.name}{"\n"}{end}' | sort -rn |
            while read -r cpus node; do
                if [[ $(kubectl get --raw "/api/v1/nodes/$node/proxy/configz") =~ $1 ]]; then echo "$cpus $node"; fi
            done
    done
}

# cpus_of POD: prints each CPU that it may run on.
cpus_of() {
    in_pod "$1" cat /proc/self/status |
        awk '/^Cpus_allowed_list/ { n = split($2, ranges, ","); for (i = 1; i <= n; i++) { last = split(ranges[i], ends, "-"); for (cpu = ends[1]; cpu <= ends[last]; cpu++) print cpu } }'
}

# on_node NAME: prints a SPEC. With nodeName, a pod would be refused while an earlier test's still holds the CPU.
on_node() {
    echo "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:" \
        "{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: ['$1']}]}]}}}"
    echo "  tolerations: [{operator: Exists}]"
}
