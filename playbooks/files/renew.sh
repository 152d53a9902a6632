#!/bin/sh
# One phase of renewing certificates. None needs the API server. It follows kubernetes.sh and restart.sh.
# shellcheck disable=SC2154 # kubernetes.sh sets them
umask 077
day=86400

signed_by() { openssl verify -no_check_time -CAfile "$2" "$1" >&2; }

seconds() { date -d "$(openssl x509 -in "$1" -noout "$2" | cut -d = -f 2)" +%s; }

# extensions CERTIFICATE prints them for -extfile, byte for byte. "X509v3 Key Usage" is keyUsage there.
extensions() {
    openssl x509 -in "$1" | openssl asn1parse | awk -F : '
        /OBJECT/ { name = $NF; critical = ""; known = sub(/^X509v3 /, "", name); sub(/Alternative/, "Alt", name); gsub(/ /, "", name) }
        /BOOLEAN/ { critical = "critical," }
        /OCTET STRING/ && known { print tolower(substr(name, 1, 1)) substr(name, 2) "=" critical "DER:" $NF }'
}

# sign CERTIFICATE CA CA_KEY prints it anew, if that CA had signed it. It keeps a lifetime of more than a year:
# kubespray gives etcd's a hundred, and nothing renews those by itself.
sign() {
    signed_by "$1" "$2"
    days=$((($(seconds "$1" -enddate) - $(seconds "$1" -startdate)) / day))
    # OpenSSL 3.0 and older sign only a request or a self-signed certificate. This request carries just the subject.
    parts=$(mktemp -d)
    openssl x509 -in "$1" -noout -pubkey >"$parts/key"
    extensions "$1" | grep . >"$parts/extensions"
    openssl x509 -in "$1" -signkey "$3" | openssl x509 -x509toreq -signkey "$3" |
        openssl x509 -req -force_pubkey "$parts/key" -extfile "$parts/extensions" \
            -CA "$2" -CAkey "$3" -days $((days > 365 ? days : 365)) -set_serial "0x$(openssl rand -hex 16)"
    rm -r "$parts"
}

as_pem() { echo "$1" | base64 -d | openssl x509 -inform DER; }

phase=$1
shift
case "$phase" in
# etcd reads its certificates anew for each connection.
files)
    ssl=$(sed -n 's|^ETCD_TRUSTED_CA_FILE=\(.*\)/ca.pem$|\1|p' /etc/etcd.env 2>/dev/null) || ssl=/etc/ssl/etcd/ssl
    for path in "$ssl"/member-*.pem "$ssl"/admin-*.pem "$ssl"/node-*.pem; do
        case "$path" in *-key.pem) continue ;; esac
        if [ -e "$path" ] && [ -e "$ssl/ca-key.pem" ] && signed_by "$path" "$ssl/ca.pem"; then
            cp -p "$path" "$path.new"
            sign "$path" "$ssl/ca.pem" "$ssl/ca-key.pem" >"$path.new"
            mv "$path.new" "$path"
        fi
    done
    if [ -e "$manifests/kube-apiserver.yaml" ]; then
        kubeadm certs renew all --config /etc/kubernetes/kubeadm-config.yaml
    fi
    ;;
# Usage: take PATH=CERTIFICATE... They are the copies of etcd's first host.
take)
    for given in "$@"; do
        path=${given%%=*}
        [ "$(as_pem "${given#*=}" | openssl x509 -noout -pubkey)" = "$(openssl x509 -in "$path" -noout -pubkey)" ] || continue
        cp -p "$path" "$path.new"
        as_pem "${given#*=}" >"$path.new"
        mv "$path.new" "$path"
    done
    ;;
restart)
    for component in etcd $components; do
        [ -e "$manifests/$component.yaml" ] || continue
        old=$(container "$component")
        crictl pods --quiet --namespace kube-system --label "component=$component" | xargs -r crictl stopp
        [ "$component" = etcd ] || why=$(await_pod "$component" "$old" 99) || fail "$component does not come back: $why"
    done
    ;;
# Usage: sign NODE=CERTIFICATE... A kubelet renews its own certificate, but only while the old one holds.
sign)
    draft=$(mktemp)
    for request in "$@"; do
        as_pem "${request#*=}" >"$draft"
        openssl x509 -in "$draft" -noout -subject -nameopt RFC2253 | grep -qE '^subject= ?CN=system:node:[^,]*,O=system:nodes$' ||
            fail "the certificate from ${request%%=*} is no kubelet's"
        signed=$(sign "$draft" /etc/kubernetes/pki/ca.crt /etc/kubernetes/pki/ca.key)
        echo "kud:${request%%=*}=$(echo "$signed" | grep -v CERTIFICATE | tr -d '\n')"
    done
    rm "$draft"
    ;;
# Usage: kubelet [CERTIFICATE]
kubelet)
    cd /var/lib/kubelet/pki || exit
    if [ $# -gt 0 ]; then
        renewed=$PWD/kubelet-client-$(date +%Y-%m-%d-%H-%M-%S).pem
        { as_pem "$1" && openssl pkey -in kubelet-client-current.pem; } >"$renewed"
        ln -sf "$renewed" kubelet-client-current.pem
    fi
    # It signs this one itself, at its start, if there is none.
    if [ -e kubelet.crt ] && ! openssl x509 -in kubelet.crt -noout -checkend $((30 * day)) >/dev/null; then rm kubelet.crt kubelet.key; fi
    systemctl restart kubelet
    ;;
esac
