#!/bin/sh
# Puts kubeadm-config.yaml into the cluster, for nodes that join and for upgrades. It follows kubernetes.sh.
# Usage: upload.sh [kube-proxy]
kubeadm init phase upload-config all --config /etc/kubernetes/kubeadm-config.yaml
if [ $# -gt 0 ]; then kubeadm init phase addon kube-proxy --config /etc/kubernetes/kubeadm-config.yaml; fi
