---
# Each shims.NAME.enabled that is true adds the RuntimeClass kata-NAME.
shims:
  disableAll: false
  clh: {enabled: false}
  qemu: {enabled: false}

nodeSelector: {}
tolerations: []

image:
  reference: 10.77.0.1:5000/kubectl
  tag: lab
