#!/bin/sh
# Prints the gates that the metrics of a node's components show. It follows kubernetes.sh and components.sh.
# shellcheck disable=SC2154 # kubernetes.sh sets them

shown() { sed -n "s/^kubernetes_feature_enabled{name=\"\([^\"]*\)\".* \([01]\)\$/kud:$1=\1=\2/p"; }

for component in $components; do
    [ -e "$manifests/$component.yaml" ] || continue
    ask "$component" /metrics | shown "$component"
done
metrics=$(sed -n 's/^metricsBindAddress: *//p' "$(process_of kube-proxy)/root/var/lib/kube-proxy/config.conf" 2>/dev/null | tr -d "\"'")
case "$metrics" in "") metrics=127.0.0.1:10249 ;; *:*) ;; *) metrics=$metrics:10249 ;; esac
curl --silent --noproxy '*' --max-time 5 "http://$metrics/metrics" | shown kube-proxy
