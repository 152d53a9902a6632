---
# kube-vip keeps the API's address on a control-plane node that is alive.
kube_vip_enabled: true
kube_vip_controlplane_enabled: true
kube_vip_arp_enabled: true
kube_vip_interface: eth1
kube_vip_address: 192.168.62.10
kube_proxy_strict_arp: true
loadbalancer_apiserver: {address: 192.168.62.10, port: 6443}
# Before kubespray v2.30, the default is a name that this machine cannot resolve.
apiserver_loadbalancer_domain_name: 192.168.62.10
