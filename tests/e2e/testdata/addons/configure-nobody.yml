---
- name: Match no host
  hosts: misspelt
  tasks:
    - name: Never run
      ansible.builtin.ping:
