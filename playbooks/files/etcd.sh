#!/bin/sh
# Goes before the scripts that talk to this host's etcd, whether systemd or the kubelet runs it.
PATH=${KUD_BIN:-/usr/local/bin}:/opt/bin:$PATH
# A restore keeps the control plane's manifests here while etcd is down.
parked=/etc/kubernetes/kud-parked

# etcd_setting VARIABLE FLAG
etcd_setting() {
    sed -n "s/^ETCD_$1=//p; s/^ *- --$2=//p" /etc/etcd.env /etc/kubernetes/manifests/etcd.yaml "$parked/etcd.yaml" 2>/dev/null | head -n 1
}

etcd_client() {
    pki=/etc/kubernetes/pki/etcd
    if [ -e /etc/etcd.env ]; then
        # shellcheck disable=SC2046 # a word to a line
        set -- $(grep '^ETCDCTL_' /etc/etcd.env) etcdctl "$@"
    else
        set -- etcdctl --endpoints https://127.0.0.1:2379 --cacert "$pki/ca.crt" --cert "$pki/healthcheck-client.crt" --key "$pki/healthcheck-client.key" "$@"
    fi
    env -u https_proxy -u HTTPS_PROXY -u http_proxy -u HTTP_PROXY "$@"
}
