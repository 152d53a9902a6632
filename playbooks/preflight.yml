---
# Read-only, and raw because a bare node may have no Python yet.
- name: Look at the nodes
  hosts: k8s_cluster:etcd
  gather_facts: false
  become: true
  tasks:
    - name: Log in, become root and read what is installed
      ansible.builtin.raw: >-
        sh -c {{ query('ansible.builtin.file', 'volume.sh', 'inspect.sh', 'observe.sh') | join(kud_newline) | quote }}
        kud {{ kud_questions | default([]) | map('quote') | join(' ') }}
      vars:
        kud_newline: "\n"
      register: kud_observed
      changed_when: false

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report: "{{ kud_observed.stdout_lines }}"
