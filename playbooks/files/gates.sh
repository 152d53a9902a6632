#!/bin/sh
# Prints the gates that a node's components are started with, and those that their metrics show. It follows kubernetes.sh.
# shellcheck disable=SC2154 # kubernetes.sh sets them

shown() { sed -n "s/^kubernetes_feature_enabled{name=\"\([^\"]*\)\".* \([01]\)\$/kud:$1=\1=\2/p"; }

for component in $components; do
    [ -e "$manifests/$component.yaml" ] || continue
    echo "kud:flag-$component=$(flag "$component" feature-gates)"
    ask "$component" /metrics | shown "$component"
done
curl --silent --noproxy '*' --max-time 5 http://127.0.0.1:10249/metrics | shown kube-proxy
