---
nodes: A host's name must be its virtual machine's.
variables:
  - {name: AZURE_TENANT_ID, also: [ARM_TENANT_ID]}
  - {name: AZURE_SUBSCRIPTION_ID, also: [ARM_SUBSCRIPTION_ID]}
  - {name: AZURE_CLIENT_ID, also: [ARM_CLIENT_ID]}
  - {name: AZURE_CLIENT_SECRET, also: [ARM_CLIENT_SECRET], secret: true}
  - {name: AZURE_RESOURCE_GROUP, also: [AZURE_DEFAULTS_GROUP]}
  - {name: AZURE_LOCATION, also: [AZURE_DEFAULTS_LOCATION]}
  - {name: AZURE_VNET_NAME, optional: true}
  - {name: AZURE_SUBNET_NAME, optional: true}
  - {name: AZURE_SECURITY_GROUP, optional: true}
  - {name: AZURE_ENVIRONMENT, default: AzurePublicCloud}
secrets:
  - name: azure-cloud-provider
    data:
      cloud-config: |
        {
          "cloud": {{ json .AZURE_ENVIRONMENT }},
          "tenantId": {{ json .AZURE_TENANT_ID }},
          "subscriptionId": {{ json .AZURE_SUBSCRIPTION_ID }},
          "aadClientId": {{ json .AZURE_CLIENT_ID }},
          "aadClientSecret": {{ json .AZURE_CLIENT_SECRET }},
          "resourceGroup": {{ json .AZURE_RESOURCE_GROUP }},
          "location": {{ json .AZURE_LOCATION }},
          "vnetName": {{ json .AZURE_VNET_NAME }},
          "subnetName": {{ json .AZURE_SUBNET_NAME }},
          "securityGroupName": {{ json .AZURE_SECURITY_GROUP }},
          "loadBalancerSku": "standard",
          "useInstanceMetadata": true
        }
controller:
  versions: {31: 1.31.1, 32: 1.32.4, 33: 1.33.3, 34: 1.34.5, 35: 1.35.3}
  install:
    - chart: cloud-provider-azure
      repo: https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
      release: cloud-provider-azure
      values:
        infra: {clusterName: "{{ .clusterName }}"}
        cloudControllerManager: {allocateNodeCidrs: "false", configureCloudRoutes: "false", cloudConfig: /etc/cloud/cloud-config}
  # The chart looks for the file on the host.
  patches:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: cloud-controller-manager}
      spec:
        template:
          spec:
            volumes: [{name: cloud-config, secret: {secretName: azure-cloud-provider}}]
            containers:
              - {name: cloud-controller-manager, volumeMounts: [{name: cloud-config, mountPath: /etc/cloud, readOnly: true}]}
csi:
  version: 1.34.5
  conflicts: {azure_csi_enabled: "true"}
  install:
    - chart: azuredisk-csi-driver
      repo: https://kubernetes-sigs.github.io/azuredisk-csi-driver
      release: azuredisk-csi-driver
      # A second replica needs a second worker, for the host's ports.
      values: {controller: {replicas: 1}, windows: {enabled: false}}
  objects:
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: managed-csi, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
      provisioner: disk.csi.azure.com
      parameters: {skuName: StandardSSD_LRS}
      volumeBindingMode: WaitForFirstConsumer
      allowVolumeExpansion: true
