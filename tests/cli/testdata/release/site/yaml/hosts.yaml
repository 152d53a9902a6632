all:
  hosts:
    n1: {ansible_host: 192.0.2.1}
  vars: {kubelet_max_pods: 120}
  children:
    kube_control_plane: {hosts: {n1: }}
    etcd: {hosts: {n1: }}
    kube_node: {hosts: {n1: }}
