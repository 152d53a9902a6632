---
# Three control-plane nodes behind one address (see group_vars), and two workers: 17 GiB of memory.
- name: control1
  ip: 192.168.62.11
  memory: 3072
  cpus: 2
  roles: [kube-master, etcd]
- name: control2
  ip: 192.168.62.12
  memory: 3072
  cpus: 2
  roles: [kube-master, etcd]
- name: control3
  ip: 192.168.62.13
  memory: 3072
  cpus: 2
  roles: [kube-master, etcd]
- name: worker1
  ip: 192.168.62.21
  memory: 4096
  cpus: 2
  roles: [kube-node]
  volumes:
    - {name: sdb, size: 30, mount: /var/lib/containerd}
- name: worker2
  ip: 192.168.62.22
  memory: 4096
  cpus: 2
  roles: [kube-node]
  volumes:
    - {name: sdb, size: 30, mount: /var/lib/containerd}
