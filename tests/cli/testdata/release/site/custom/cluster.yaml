apiVersion: kud/v1
kind: Cluster
hosts: [{name: n1, address: 192.0.2.1, roles: [control-plane, etcd, worker]}]
runtime: docker
kubespray: {plain: true}
cloud:
  name: custom
  external: true
  storage: own
  controller: {manifest: ccm.yaml, patchFile: patch.yaml}
  secrets: [{name: ccm, key: token, value: "${SITE_PASSWORD}"}]
