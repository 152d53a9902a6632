# Every key of the format kud/v1, except inventory and the password files, which exclude others.
apiVersion: kud/v1
kind: Cluster
name: edge-1
hosts:
  - name: node2
    address: 192.0.2.12
    ip: 198.51.100.12
    roles: [control-plane, etcd]
    user: admin
    port: 2222
    key: keys/node2
    password: ${SAMPLE_PASSWORD}
    becomePassword: ${SAMPLE_PASSWORD}
  - name: node1
    address: 192.0.2.11
    roles: [worker]
    groups: [gpu]
    vars:
      node_labels: {example.com/Zone: a}
allInOne: {enabled: false, address: 192.0.2.10}
bastion: {address: gate.example.com, user: jumper, port: 2022, key: keys/gate}
ssh:
  user: ubuntu
  port: 22
  key: keys/all
  password: ${SAMPLE_PASSWORD}
  becomePassword: ${SAMPLE_PASSWORD}
vault:
  password: ${SAMPLE_PASSWORD}
  ids: [prod@keys/prod]
kubespray:
  version: v2.31.0
  dir: kubespray
  repo: https://git.example.com/kubespray.git
  vars:
    kube_network_plugin: flannel
    kubelet_max_pods: 200
    helm_enabled: true
toolchain: {cacheDir: cache, ansibleDir: /opt/ansible, python: python3.12}
kubernetes: {version: 1.34.3}
api:
  endpoint: k8s.example.com:8443
  sans: [api.example.com, 192.0.2.100]
proxy:
  http: http://proxy.example.com:3128
  https: http://me:${SAMPLE_PASSWORD}@proxy.example.com:3128
  noProxy: [.example.com, 192.0.2.0/24]
  caFile: /etc/ssl/proxy.pem
runtime: containerd
kata:
  enabled: true
  chart: oci://registry.example.com/kata-deploy
  version: 4.30
  plainHTTP: true
  shims: [qemu, clh]
  valuesFile: kata.yaml
  timeout: 20m
  webhook: {enabled: true, runtimeClass: kata-clh}
addons:
  - nfd
  - name: web
    values: {replicaCount: 2}
addonsDir: addons
ovnCentralInterface: eth1
tests:
  enabled: true
  skip: [kata]
  timeout: 90s
  image: registry.example.com/busybox:1.37.0
  csarDir: csar
health: {timeout: 2m}
skipChecks: [host-keys]
debug: true
