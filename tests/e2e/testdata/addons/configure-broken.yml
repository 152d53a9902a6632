---
- name: Fail
  hosts: kube_node[1]
  gather_facts: false
  tasks:
    - name: Give up
      ansible.builtin.fail:
        msg: the broken addon gives up
