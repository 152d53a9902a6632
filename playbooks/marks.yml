---
# Connects to nothing. It works the values out as kubespray's roles node-label and node-taint do.
- name: Read the labels and taints that each node is given
  hosts: k8s_cluster
  gather_facts: false
  tasks:
    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report:
            node: "{{ kube_override_hostname | default(inventory_hostname, true) }}"
            labels: "{{ (kud_labels.items() if kud_labels is mapping else []) | map('join', '=') | list }}"
            taints: "{{ kud_taints if kud_taints is not string and kud_taints is not mapping else [] }}"
      vars:
        kud_labels: "{{ node_labels | default({}, true) }}"
        kud_taints: "{{ node_taints | default([], true) }}"
