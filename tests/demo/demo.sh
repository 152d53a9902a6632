#!/bin/bash
# Builds kud, boots the lab, and installs and tests a cluster in it.
set -euo pipefail
cd "$(dirname "$0")/../.."

releases=orchestrator/internal/kubespray/release.go
standin=$PWD/tests/standin/kubespray
export KUD_CACHE_DIR=${KUD_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/kud}

# Decided before anything is built, because it is the first thing to say.
if [[ -z ${KUBESPRAY_DIR:-} ]]; then
    kubespray=${KUBESPRAY_VERSION:-$(sed -n 's/.*Tag: "\(v[0-9.]*\)".*/\1/p' "$releases" | head -n 1)}
    kubespray=v${kubespray#v}
    repository=${KUBESPRAY_REPO:-$(sed -n 's/^const Repository = "\(.*\)"/\1/p' "$releases")}
    if [[ ! -e $KUD_CACHE_DIR/kubespray/$kubespray.done ]] &&
        ! GIT_TERMINAL_PROMPT=0 timeout 20 git ls-remote --exit-code "$repository" "refs/tags/$kubespray" &>/dev/null; then
        export KUBESPRAY_DIR=$standin
    fi
fi
nodes=(--nodes 2)
if [[ ${KUBESPRAY_DIR:-} -ef $standin ]]; then
    kubespray=stand-in
    nodes+=(--minimal)
elif [[ -n ${KUBESPRAY_DIR:-} ]]; then
    kubespray=v$(sed -n 's/^version: *//p' "$KUBESPRAY_DIR/galaxy.yml")
fi
echo "kubespray: $kubespray"

sudo=()
if ((EUID != 0)); then sudo=(sudo --preserve-env env "PATH=$PATH"); fi

make --no-print-directory build lab
# The lab has no way out, so the toolchain is made first.
bin/kud setup
"${sudo[@]}" bin/lab up "${nodes[@]}"

# The cluster's state and home folder go with the lab, and leave the user's ~/.kube alone.
lab=${LAB_DIR:-/var/lib/kud-lab}
"${sudo[@]}" bin/lab exec env KUD_ROOT="$lab/demo" HOME="$lab/demo/home" \
    bin/kud apply --inventory "$lab/inventory/hosts.ini" --name lab \
    --addons web --addons-dir tests/demo/addons --tests --skip-test kata

as_root=${sudo[0]:+sudo }
cat <<EOF

The cluster is healthy, and the addon "web" passed its test.
The Kata proof was skipped: no VM can start in the lab, whose kata-qemu is a stand-in on runc.

Use it:       ${as_root}bin/lab exec kubectl --kubeconfig $lab/demo/lab/artifacts/admin.conf get pods -A
Take it down: make demo-down

kubespray: $kubespray
EOF
