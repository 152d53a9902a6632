---
# A stand-in for kubespray's playbook of this name. Test suites run it again and again, so the work is in a few
# scripts, each a single round trip, rather than in many tasks.
- name: Derive the groups that kubespray derives
  hosts: all
  gather_facts: false
  tasks:
    - name: Add the host to each group that its others imply
      ansible.builtin.group_by:
        key: "{{ item.key }}"
      changed_when: false
      when: group_names | intersect(item.value) | length > 0
      loop: "{{ implied_by | dict2items }}"
      vars:
        implied_by:
          kube_control_plane: [kube-master]
          kube_node: [kube-node]
          k8s_cluster: [kube_control_plane, kube_node, kube-master, kube-node]

- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Require hosts in every role
      ansible.builtin.assert:
        that: groups[item] | default([]) | length > 0
        fail_msg: The group {{ item }} is empty. Add a host to it in the inventory.
        quiet: true
      loop: [k8s_cluster, kube_control_plane, etcd]

- name: Install a cluster with the stand-in for kubespray
  hosts: k8s_cluster:etcd
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/main.yml]
  tasks:
    - name: Require a plain version
      ansible.builtin.assert:
        that: kube_version is match('[0-9]')
        fail_msg: kube_version is {{ kube_version }}. Write it without the leading v.
        quiet: true

    - name: Say what the stand-in does differently
      ansible.builtin.debug:
        msg: >-
          Asked for container_manager={{ standin_container_manager }} and
          etcd_deployment_type={{ standin_etcd_deployment_type }}. The lab has no cri-dockerd and no etcd image,
          so the stand-in keeps containerd, and etcd on the host.
      when:
        - inventory_hostname == standin_first
        - standin_container_manager != 'containerd' or standin_etcd_deployment_type != 'host'

    - name: Install the nodes
      ansible.builtin.import_tasks: tasks/install.yml

    - name: Form the cluster
      ansible.builtin.import_tasks: tasks/join.yml

    - name: Hand the cluster to the controller
      ansible.builtin.import_tasks: tasks/artifacts.yml
      when: inventory_hostname == standin_first
