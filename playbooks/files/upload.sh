#!/bin/sh
# Puts kubeadm-config.yaml into the cluster, for nodes that join and for upgrades. It follows kubernetes.sh.
kubeadm init phase upload-config all --config /etc/kubernetes/kubeadm-config.yaml
