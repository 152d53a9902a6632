---
# Read-only but for the lock, and raw because a bare node may have no Python yet.
- name: Look at the nodes
  hosts: k8s_cluster:etcd
  gather_facts: false
  become: true
  tasks:
    - name: Log in, become root and read what is installed
      ansible.builtin.raw: >-
        env KUD_BIN={{ bin_dir | default('/usr/local/bin') | quote }}
        sh -c {{ query('ansible.builtin.file', *kud_scripts) | join(kud_newline) | quote }}
        kud {{ kud_questions | default([]) | map('quote') | join(' ') }}
      vars:
        kud_scripts: [volume.sh, lock.sh, modules.sh, inspect.sh, etcd.sh, members.sh, identify.sh, components.sh, applied.sh, observe.sh]
        kud_newline: "\n"
      register: kud_observed
      changed_when: false

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report: "{{ kud_observed.stdout_lines }}"
