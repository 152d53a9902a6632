---
# Connects to nothing: Ansible only renders the values, which may be templates or in the vault.
- name: Work out how to log in
  hosts: bastion:kube_control_plane
  gather_facts: false
  vars:
    kud_own: "{{ hostvars[inventory_hostname] }}"
  tasks:
    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report:
            address: "{{ kud_own.ansible_ssh_host | default(kud_own.ansible_host) | default(inventory_hostname) | string }}"
            port: "{{ kud_own.ansible_ssh_port | default(kud_own.ansible_port) | default('') | string }}"
            user: >-
              {{ kud_own.ansible_ssh_user | default(kud_own.ansible_user)
                 | default(lookup('ansible.builtin.env', 'ANSIBLE_REMOTE_USER')) | string }}
            key: >-
              {{ kud_own.ansible_ssh_private_key_file | default(kud_own.ansible_private_key_file)
                 | default(lookup('ansible.builtin.env', 'ANSIBLE_PRIVATE_KEY_FILE')) | string }}
            args: >-
              {{ kud_own.ansible_ssh_args | default(lookup('ansible.builtin.env', 'ANSIBLE_SSH_ARGS')) }}
              {{ kud_own.ansible_ssh_common_args | default(lookup('ansible.builtin.env', 'ANSIBLE_SSH_COMMON_ARGS')) }}
              {{ kud_own.ansible_ssh_extra_args | default(lookup('ansible.builtin.env', 'ANSIBLE_SSH_EXTRA_ARGS')) }}
            connection: "{{ kud_own.ansible_connection | default('ssh') }}"
      no_log: true
