apiVersion: kud/v1
kind: ClusterPool
name: ci
size: 2
template:
  runtime: containerd
  kata: {enabled: true, version: 4.3.0, shims: [qemu], valuesFile: values/kata.yaml, webhook: {enabled: true, runtimeClass: kata-qemu}}
  kubespray:
    version: v2.31.0
    # Which of these values a digest covers depends on their names.
    vars: {site_zone: "${SITE_ZONE}", site_token: "${SITE_PASSWORD}", cilium_ipsec_key: "${SITE_PASSWORD}", token_ttl: "${SITE_ZONE}"}
  ssh: {password: "${SITE_PASSWORD}"}
  addonsDir: addons
  addons: [nfd]
  manifests: [manifests]
slots:
  - {name: ini, inventory: ini/hosts.ini}
  - {name: tf, terraform: terraform/hetzner.json}
  - name: own
    hosts: [{name: n1, address: 192.0.2.77, roles: [control-plane, etcd, worker]}]
    customization:
      patches: [{op: remove, path: /kata}]
      manifestPatches: [{glob: "site*.yaml", patch: [{op: replace, path: /data/site, value: own}]}]
