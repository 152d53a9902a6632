---
# kud reads a checkout's version here, so this names the release that the stand-in stands in for.
namespace: kud
name: templates_standin
version: 2.31.0
description: A stand-in for kubespray's roles, which is only rendered
readme: README.md
authors: [The kud authors]
license: [Apache-2.0]
repository: ""
tags: [infrastructure]
