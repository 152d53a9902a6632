---
# One control-plane node and one worker: 7 GiB of memory.
- name: control1
  ip: 192.168.61.11
  memory: 3072
  cpus: 2
  roles: [kube-master, etcd]
- name: worker1
  ip: 192.168.61.21
  memory: 4096
  cpus: 2
  roles: [kube-node]
