---
# A run of kubespray with --limit reads the other hosts' names and addresses from the cache of facts. This puts them there,
# as kubespray's playbooks/facts.yml does, but without its checks, its bootstrap and the slow facts of the hardware.
- name: Gather facts
  hosts: k8s_cluster:etcd:calico_rr
  gather_facts: false
  any_errors_fatal: true
  become: true
  tasks:
    - name: Gather the system's
      ansible.builtin.setup:
        gather_subset: "!all"

    # A node has an interface for each pod.
    - name: Gather the addresses
      ansible.builtin.setup:
        gather_subset: "!all,!min,network"
        filter: ansible_*_ipv[46]*

    - name: Work out the main ones
      ansible.builtin.import_role:
        name: network_facts
