apiVersion: kud/v1
kind: Cluster
hosts:
  - {name: a, address: 192.0.2.1, ip: 198.51.100.1, roles: [control-plane, etcd], user: admin, port: 2222, key: keys/id}
  - {name: b, address: 192.0.2.2, roles: [etcd, worker], groups: [gpu], vars: {node_labels: {example.com/zone: b}}}
  - {name: c, address: 192.0.2.3, roles: [etcd, worker], becomePassword: "${SITE_PASSWORD}"}
bastion: {address: gate.example.com, user: jumper, port: 2022, key: keys/id}
ssh: {user: ubuntu, port: 22, key: keys/id}
vault: {passwordFile: keys/password}
kubespray:
  skipLevers: [mitogen]
  vars: {kube_network_plugin: flannel, kubelet_max_pods: 120, helm_enabled: true, web_replicas: 2}
kubernetes:
  version: 1.34.3
  featureGates: {WatchList: true}
  scheduler: {featureGates: {WatchList: false}}
  kubelet: {featureGates: {MemoryQoS: true}}
api: {endpoint: "k8s.example.com:8443", sans: [api.example.com, 192.0.2.100]}
proxy: {http: "http://proxy.example.com:3128", https: "http://me:${SITE_PASSWORD}@proxy.example.com:3128", noProxy: [.example.com]}
mirror: {files: "https://files.example.com/kud", registry: "registry.example.com:5000/kud"}
etcd: {volume: {device: /dev/sdb, hosts: [{name: b, id: "4200017"}]}}
cloud:
  name: hetzner
  external: true
  credentials: [{name: HCLOUD_TOKEN, value: "${SITE_PASSWORD}"}]
  controller: {values: {replicaCount: 2}}
  csi: {valuesFile: values/csi.yaml}
runtime: containerd
kata:
  chart: oci://registry.example.com/kata-deploy
  version: 4.3.0
  plainHTTP: true
  shims: [qemu, clh]
  valuesFile: values/kata.yaml
  timeout: 20m
  webhook: {enabled: true, runtimeClass: kata-clh}
manifests: [manifests]
addonsDir: addons
addonTimeout: 7m
addons:
  - kubevirt
  - {name: web, values: {colour: red, page: {title: Shop, banner: !unsafe "{{ x }}", sizes: [1, 2.5]}}}
  - {name: store, values: {size: 2, disk: {size: 1Gi, class: fast}}, valuesFile: values/store.yaml}
  - {name: queue, chart: "oci://registry.example.com/queue", version: 3.0.0, namespace: queue, username: me, password: "${SITE_PASSWORD}"}
ovnCentralInterface: eth1
tests: {enabled: true, skip: [kata], timeout: 90s, image: "registry.example.com/busybox:1.37.0", csarDir: csar}
health: {timeout: 2m}
skipChecks: [host-keys]
