---
apiVersion: cdi.kubevirt.io/v1beta1
kind: CDI
metadata:
  name: cdi
spec:
  # Otherwise pruning the addon would delete every disk.
  uninstallStrategy: BlockUninstallIfWorkloadsExist
  imagePullPolicy: IfNotPresent
  config:
    featureGates: [HonorWaitForFirstConsumer]
