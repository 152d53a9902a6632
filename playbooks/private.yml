---
# As script.yml, for a script whose input or output may hold a secret. Neither goes onto a command line or into a log.
- name: "{{ kud_title | default('Run scripts') }}"
  hosts: kud_chosen
  gather_facts: false
  become: true
  tasks:
    - name: "{{ kud_title }}"
      ansible.builtin.command:
        argv: "{{ ['sh', '-c', query('ansible.builtin.file', *kud_scripts) | join(kud_newline), 'kud'] + kud_arguments }}"
        stdin: "{{ kud_input }}"
        expand_argument_vars: false
      environment:
        KUD_BIN: "{{ bin_dir | default('/usr/local/bin') }}"
      vars:
        kud_newline: "\n"
        # Without it, Ansible would leave the input in a file on the host for a moment.
        ansible_pipelining: true
      register: kud_script
      changed_when: false
      no_log: true

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report: "{{ kud_script.stdout_lines }}"
      no_log: true
