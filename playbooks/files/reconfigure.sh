#!/bin/sh
# Starts a node's control plane again with the flags of kubeadm-config.yaml, which kubespray rewrites but applies only
# in an upgrade. If it does not come back, it gets its old flags. It follows kubernetes.sh.
# shellcheck disable=SC2154 # kubernetes.sh sets them
old=/etc/kubernetes/kud-old-manifests
rm -rf "$old"
cp -a "$manifests" "$old"
for component in $components; do container "$component" >"$old/$component.id"; done

kubeadm init phase control-plane all --config /etc/kubernetes/kubeadm-config.yaml
for component in $components; do
    if cmp -s "$old/$component.yaml" "$manifests/$component.yaml"; then continue; fi
    echo "kud:changed=$component"
    if ! await 240 is_back "$component" "$(cat "$old/$component.id")"; then
        said=$(crictl logs --tail 3 "$(crictl ps --all --quiet --latest --name "^$component\$")" 2>&1 || true)
        for each in $components; do cp "$old/$each.yaml" "$manifests/"; done
        fail "$component did not start with its new flags, and has the old ones again: $said"
    fi
done
rm -rf "$old"
