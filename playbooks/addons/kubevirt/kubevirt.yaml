---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata:
  name: kubevirt
spec:
  # Otherwise pruning the addon would delete every virtual machine.
  uninstallStrategy: BlockUninstallIfWorkloadsExist
  imagePullPolicy: IfNotPresent
