# Never run. Its text is hashed, and searched for the names of groups and variables.
- hosts: k8s_cluster:etcd:kube_control_plane:kube_node:gpu
  roles: [node]
