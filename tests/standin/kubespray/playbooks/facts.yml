---
- name: Stand in for kubespray's gathering of facts, of which the stand-in needs none
  hosts: all
  gather_facts: false
  tasks:
    - name: Gather nothing
      ansible.builtin.debug:
        msg: The stand-in takes all from the inventory.
