#!/bin/bash
# Shared by the built-in tests, which run from this folder.

fail() {
    echo "$*" >&2
    exit 1
}

# Creates a namespace, in $namespace, that is deleted when the script exits.
# The label lets kud delete one that a killed run left behind.
create_scratch_namespace() {
    namespace=$(
        kubectl create --filename - --output 'jsonpath={.metadata.name}' <<EOF
apiVersion: v1
kind: Namespace
metadata:
  generateName: kud-test-
  labels: {kud/scratch: "true"}
EOF
    )
    trap 'kubectl delete namespace "$namespace" --wait=false >/dev/null' EXIT
    trap 'exit 143' TERM
    # No pod is admitted before this account exists.
    kubectl --namespace "$namespace" wait --for=create serviceaccount/default --timeout=60s >/dev/null
}

# run_pod NAME SPEC COMMAND: runs a shell command in a pod, and waits for it to
# succeed. SPEC is one further line of the pod's spec.
run_pod() {
    kubectl --namespace "$namespace" create --filename - >/dev/null <<EOF
apiVersion: v1
kind: Pod
metadata: {name: $1}
spec:
  $2
  restartPolicy: Never
  securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: test
      image: "$KUD_TEST_IMAGE"
      command: [sh, -c, "$3"]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
EOF
    if ! kubectl --namespace "$namespace" wait "pod/$1" --for='jsonpath={.status.phase}=Succeeded' --timeout=5m >/dev/null; then
        kubectl --namespace "$namespace" describe pod "$1"
        fail "pod $1 did not run: $(kubectl --namespace "$namespace" get events \
            --field-selector "involvedObject.name=$1,type=Warning" --output 'jsonpath={.items[*].message}' | head -c 400)"
    fi
}

pod_field() {
    kubectl --namespace "$namespace" get pod "$1" --output "jsonpath={$2}"
}
