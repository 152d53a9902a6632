#!/bin/sh
# Goes before the scripts that work on a node of a cluster.
set -eu
export LC_ALL=C
PATH=$KUD_BIN:/opt/bin:$PATH:/usr/local/sbin:/usr/sbin:/sbin
manifests=/etc/kubernetes/manifests
# shellcheck disable=SC2034 # for the scripts that follow
components="kube-apiserver kube-controller-manager kube-scheduler"

fail() { echo "$*" && exit 1; }

# await SECONDS COMMAND... tries until the command succeeds.
await() {
    deadline=$(($(date +%s) + $1))
    shift
    until "$@" >/dev/null 2>&1; do
        [ "$(date +%s)" -lt "$deadline" ] || return 1
        sleep 1
    done
}

# flag COMPONENT NAME prints the value that the component's manifest gives it.
flag() { sed -n "s/^ *- ['\"]*--$2=\([^'\"]*\).*/\1/p" "$manifests/$1.yaml"; }

# ask COMPONENT PATH asks this node's own, whatever a load balancer would choose. No certificate names the loopback.
ask() {
    address=$(flag "$1" bind-address)
    case "$address" in "" | :: | 0.0.0.0) address=127.0.0.1 ;; *:*) address="[$address]" ;; esac
    port=$(flag "$1" secure-port)
    case "$1:$port" in kube-controller-manager:) port=10257 ;; kube-scheduler:) port=10259 ;; esac
    env -u https_proxy -u HTTPS_PROXY kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://$address:$port" \
        --insecure-skip-tls-verify --request-timeout 10s get --raw "$2"
}

container() { crictl ps --quiet --state running --name "^$1\$"; }
