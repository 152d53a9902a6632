#!/bin/sh
# Prints what tells a machine, and the cluster that it belongs to, from all others. It changes nothing.

first_certificate() { sed -n '/BEGIN CERTIFICATE/,$p; /END CERTIFICATE/q' "$1" 2>/dev/null | grep -v CERTIFICATE | tr -d '\r\n'; }

echo "kud:machine=$(cat /etc/machine-id)"
if [ -e /etc/kubernetes/kubelet.conf ]; then
    authority=$(first_certificate /etc/kubernetes/pki/ca.crt)
    # Not every installer keeps the file, but every kubelet has a kubeconfig.
    [ -n "$authority" ] || authority=$(sed -n 's/^ *certificate-authority-data: *//p' /etc/kubernetes/kubelet.conf | base64 -d | first_certificate -)
    echo "kud:authority=$authority"
fi
etcd_authority=$(sed -n 's/^ETCD_TRUSTED_CA_FILE=//p; s/^ *- --etcd-cafile=//p' /etc/etcd.env /etc/kubernetes/manifests/kube-apiserver.yaml 2>/dev/null | head -n 1)
if [ -n "$etcd_authority" ]; then echo "kud:etcd-authority=$(first_certificate "$etcd_authority")"; fi
