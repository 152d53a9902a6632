---
- name: Prepare
  hosts: k8s_cluster:etcd
  gather_facts: false
  roles:
    - kubespray_defaults
    - node

- name: Configure the cluster
  hosts: kube_control_plane[0]
  gather_facts: false
  roles:
    - role: proxy
      when: proxy_enabled
