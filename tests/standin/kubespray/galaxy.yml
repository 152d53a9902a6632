---
# kud reads a checkout's version here, so this names the release that the stand-in stands in for.
namespace: kud
name: kubespray_standin
version: 2.31.0
description: A stand-in for kubespray that runs a bare kubeadm on the nodes of kud's lab
readme: README.md
authors: [The kud authors]
license: [Apache-2.0]
repository: ""
tags: [infrastructure]
