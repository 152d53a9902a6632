#!/bin/sh
# Prints each certificate of this host in base64, with its path. It prints no key.

# Of a chain, the first.
first() { sed -n '/BEGIN CERTIFICATE/,$p; /END CERTIFICATE/q' | grep -v CERTIFICATE | tr -d '\r\n'; }

show() { if [ -n "$1" ]; then echo "kud:cert=$1 $2"; fi; }

# kubespray's etcd_cert_dir, as etcd or the API server has it.
ssl=$(sed -n 's|^ETCD_TRUSTED_CA_FILE=\(.*\)/ca.pem$|\1|p; s|^ *- --etcd-cafile=\(.*\)/ca.pem$|\1|p' \
    /etc/etcd.env /etc/kubernetes/manifests/kube-apiserver.yaml 2>/dev/null | head -n 1)

for path in /etc/kubernetes/pki/*.crt /etc/kubernetes/pki/etcd/*.crt "${ssl:-/etc/ssl/etcd/ssl}"/*.pem \
    /var/lib/kubelet/pki/kubelet.crt /var/lib/kubelet/pki/kubelet-*-current.pem; do
    if [ -e "$path" ]; then show "$(first <"$path")" "$path"; fi
done
for path in /etc/kubernetes/*.conf; do
    if [ -e "$path" ]; then show "$(sed -n 's/^ *client-certificate-data: *//p' "$path" | head -n 1 | base64 -d | first)" "$path"; fi
done
