---
# Any kubespray variable can go here.
kube_network_plugin: calico
