#!/bin/bash
# Proves that another pod gets the web server's page through its service.
set -euo pipefail

pod=client-$RANDOM
trap 'kubectl --namespace web delete pod "$pod" --wait=false >/dev/null' EXIT
kubectl --namespace web run "$pod" --image "$KUD_TEST_IMAGE" --restart=Never --command -- \
    sh -c 'for try in 1 2 3 4 5; do wget -q -O - http://web && exit; sleep 2; done; exit 1'
kubectl --namespace web wait "pod/$pod" --for='jsonpath={.status.phase}=Succeeded' --timeout=2m
page=$(kubectl --namespace web logs "$pod" | tail -n 1)
echo "the page reads: $page"
[[ $page == "hello from kud" ]]
