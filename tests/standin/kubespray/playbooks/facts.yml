---
- name: Stand in for kubespray's gathering of facts, of which the stand-in needs none
  hosts: all
  gather_facts: false
  tasks: []
