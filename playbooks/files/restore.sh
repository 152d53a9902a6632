#!/bin/sh
# One phase of a restore. Each can be run again. It follows kubernetes.sh and etcd.sh.
# shellcheck disable=SC2154 # those set them
sent=/var/lib/kud-restore
data=$(etcd_setting DATA_DIR data-dir)

case "$1" in
# kubeadm and kubespray keep the authorities and keys that they find.
seed)
    tar --list --file "$sent/pki.tar" |
        grep -E '^etc/kubernetes/(ssl|pki)/((ca|sa|front-proxy-ca)\.(crt|key|pub)|secrets_encryption\.yaml)$' |
        tar --extract --file "$sent/pki.tar" --directory / --no-same-owner --files-from -
    rm -r "$sent"
    ;;
describe)
    [ -n "$data" ] || fail "this host has no etcd: install it with kud apply, or take it out of the inventory"
    echo "kud:member=$(etcd_setting NAME name)=$(etcd_setting INITIAL_ADVERTISE_PEER_URLS initial-advertise-peer-urls)"
    ;;
# Usage: prepare MEMBERS TOKEN. The revision jumps, so that no client keeps what it has cached from after the backup.
prepare)
    case "$data" in /var/lib/etcddisk/*) mountpoint -q /var/lib/etcddisk || fail "etcd's volume is not mounted" ;; esac
    rm -rf "$data/kud-restored"
    etcdutl snapshot restore "$sent/snapshot.db" --data-dir "$data/kud-restored" --bump-revision 1000000000 --mark-compacted \
        --name "$(etcd_setting NAME name)" --initial-advertise-peer-urls "$(etcd_setting INITIAL_ADVERTISE_PEER_URLS initial-advertise-peer-urls)" \
        --initial-cluster "$2" --initial-cluster-token "$3"
    chown -R --reference "$data" "$data/kud-restored"
    rm -r "$sent"
    ;;
stop)
    mkdir -p "$parked"
    for component in $components etcd; do
        [ -e "$manifests/$component.yaml" ] || [ -e "$parked/$component.yaml" ] || continue
        if [ -e "$manifests/$component.yaml" ]; then mv "$manifests/$component.yaml" "$parked/"; fi
        container "$component" | xargs -r crictl stop --timeout 5
    done
    if [ -e /etc/etcd.env ]; then systemctl stop etcd; fi
    ;;
swap)
    if [ ! -e "$parked/swapped" ] && [ -e "$data/member" ]; then
        rm -rf "$data/kud-before-restore"
        mv "$data/member" "$data/kud-before-restore"
    fi
    touch "$parked/swapped"
    rm -rf "$data/member"
    mv "$data/kud-restored/member" "$data/member"
    rm -r "$data/kud-restored"
    ;;
start)
    # A member is ready only once the others are there.
    if [ -e /etc/etcd.env ]; then systemctl start --no-block etcd; fi
    if [ -d "$parked" ]; then find "$parked" -name '*.yaml' -exec mv {} "$manifests/" \;; fi
    if [ -e /etc/kubernetes/kubelet.conf ]; then systemctl restart kubelet; fi
    ;;
await)
    if [ -e "$manifests/kube-apiserver.yaml" ]; then
        await 300 ask kube-apiserver /readyz || fail "the API server does not come back: see the journals of etcd and the kubelet"
    fi
    rm -rf "$parked"
    ;;
# After an outage, these take minutes to ask the API server again.
refresh) for name in kube-proxy coredns; do container "$name" | xargs -r crictl stop --timeout 2; done ;;
esac
