---
# A task would have Ansible render the connection's variables, and run their lookups. So the strategy does all the work.
- name: Evaluate lookups
  hosts: localhost
  gather_facts: false
  strategy: kud_lookups
  tasks: []
