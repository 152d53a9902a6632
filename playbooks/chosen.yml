---
# Goes before cluster.yml. Ansible loads its callbacks after its first playbook, and kud_chosen must be there for the second.
- name: Choose the tasks
  hosts: all:!all
  gather_facts: false
  tasks: []
