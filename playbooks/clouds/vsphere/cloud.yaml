---
nodes: Each virtual machine needs VMware Tools, and disk.EnableUUID for the driver.
variables:
  - {name: VSPHERE_SERVER, pattern: "[A-Za-z0-9.-]+"}
  - {name: VSPHERE_PORT, default: "443", pattern: "[1-9][0-9]*"}
  - {name: VSPHERE_USER, also: [VSPHERE_USERNAME, GOVC_USERNAME]}
  - {name: VSPHERE_PASSWORD, also: [GOVC_PASSWORD], secret: true}
  - {name: VSPHERE_DATACENTER, also: [GOVC_DATACENTER]}
  - {name: VSPHERE_THUMBPRINT, optional: true}
  - {name: VSPHERE_ALLOW_UNVERIFIED_SSL, default: "false", pattern: true|false}
  - {name: VSPHERE_CLUSTER_ID, optional: true, csi: true}
secrets:
  - name: vsphere-cloud-config
    data:
      vsphere.conf: |
        global:
          port: {{ .VSPHERE_PORT }}
          insecureFlag: {{ .VSPHERE_ALLOW_UNVERIFIED_SSL }}
        vcenter:
          {{ json .VSPHERE_SERVER }}:
            server: {{ json .VSPHERE_SERVER }}
            user: {{ json .VSPHERE_USER }}
            password: {{ json .VSPHERE_PASSWORD }}
            thumbprint: {{ json .VSPHERE_THUMBPRINT }}
            datacenters: [{{ json .VSPHERE_DATACENTER }}]
  - name: vsphere-config-secret
    namespace: vmware-system-csi
    csi: true
    data:
      # With no cluster-id the driver makes one up, which no other cluster of the vCenter has.
      csi-vsphere.conf: |
        [Global]
        {{ with .VSPHERE_CLUSTER_ID }}cluster-id = {{ ini . }}{{ end }}
        [VirtualCenter {{ ini .VSPHERE_SERVER }}]
        port = {{ ini .VSPHERE_PORT }}
        user = {{ ini .VSPHERE_USER }}
        password = {{ ini .VSPHERE_PASSWORD }}
        datacenters = {{ ini .VSPHERE_DATACENTER }}
        insecure-flag = {{ .VSPHERE_ALLOW_UNVERIFIED_SSL }}
        {{ with .VSPHERE_THUMBPRINT }}thumbprint = {{ ini . }}{{ end }}
controller:
  versions: {31: v1.31.0, 32: 1.32.2, 33: 1.33.0, 34: 1.34.0, 35: 1.35.1}
  install:
    - chart: vsphere-cpi
      repo: https://kubernetes.github.io/cloud-provider-vsphere
      release: vsphere-cpi
  # The chart reads its configuration from a ConfigMap.
  patches:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: vsphere-cpi}
      spec:
        template:
          spec:
            nodeSelector: {node-role.kubernetes.io/control-plane: ""}
            volumes: [{name: vsphere-config-volume, configMap: null, secret: {secretName: vsphere-cloud-config}}]
csi:
  version: v3.7.3
  namespace: vmware-system-csi
  conflicts: {vsphere_csi_enabled: "true"}
  install:
    - manifest: https://raw.githubusercontent.com/kubernetes-sigs/vsphere-csi-driver/{{ .version }}/manifests/vanilla/vsphere-csi-driver.yaml
      sha256: 594c5769f14de0bd89309edca0c15e29efb73bd7e727833965e0ee41dac38531
  # Upstream's three replicas need three control-plane nodes.
  patches:
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: vsphere-csi-controller}, spec: {replicas: 1}}
  objects:
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: vsphere-csi, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
      provisioner: csi.vsphere.vmware.com
      parameters: {csi.storage.k8s.io/fstype: ext4}
      volumeBindingMode: WaitForFirstConsumer
      allowVolumeExpansion: true
