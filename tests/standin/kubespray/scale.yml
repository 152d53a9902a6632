---
# A stand-in for kubespray's playbook of this name.
- name: Add workers with the stand-in for kubespray
  hosts: kube_node
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/main.yml]
  tasks:
    - name: Install the nodes
      ansible.builtin.import_tasks: tasks/install.yml

    - name: Join them
      ansible.builtin.import_tasks: tasks/join.yml
