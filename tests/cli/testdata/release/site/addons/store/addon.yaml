apiVersion: kud/v1
kind: Addon
description: Every field that its fingerprint covers
version: 1.2.3
requires: [nfd]
namespace: store
privileged: true
nodeLabels: {worker: {example.com/store: "yes"}}
install:
  - chart: store
    repo: https://charts.example.com
    version: 1.2.3
    release: shop
    values: {replicas: 2}
  - {chart: "oci://registry.example.com/cache", version: 2.0.0, plainHTTP: true}
  - manifest: https://example.com/operator.yaml
    sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    images: {example.com/operator: "example.com/operator:1.2.3"}
  - {manifest: store.yaml, valuesInto: Store}
ready:
  - {apiVersion: example.com/v1, kind: Store, name: main, condition: Available}
  - {apiVersion: v1, kind: Pod, label: app=store, field: status.phase, equals: Running}
