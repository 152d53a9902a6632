#!/bin/sh
# Starts components of a node's control plane again, one by one, with the settings of kubeadm-config.yaml and of their own
# files. One that does not come back gets its old manifest. It follows kubernetes.sh and components.sh.
# Usage: reconfigure.sh COMPONENT...
# shellcheck disable=SC2154 # kubernetes.sh sets them
scratch=$(mktemp -d /etc/kubernetes/kud-manifests.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
render_manifests "$scratch" || fail "$(tail -n 3 "$scratch/said")"

for component in "$@"; do
    manifest=$manifests/$component.yaml
    old=$(container "$component")
    if [ -e "$manifest" ]; then cp -a "$manifest" "$scratch/$component.old"; fi
    if ! cmp -s "$scratch/$component.yaml" "$manifest"; then
        mv "$scratch/$component.yaml" "$manifest"
    elif [ -n "$old" ]; then
        crictl stop --timeout 10 "$old" >/dev/null
    fi
    if ! await 240 is_back "$component" "$old"; then
        said=$(crictl logs --tail 3 "$(crictl ps --all --quiet --latest --name "^$component\$")" 2>&1 || true)
        if [ -e "$scratch/$component.old" ] && ! cmp -s "$scratch/$component.old" "$manifest"; then
            mv "$scratch/$component.old" "$manifest"
            await 120 is_back "$component" "" || fail "$component starts neither with its new flags nor with the old ones: $said"
            fail "$component did not start with its new flags, and has the old ones again: $said"
        fi
        fail "$component did not start with its settings: $said"
    fi
    echo "kud:changed=$component"
done
