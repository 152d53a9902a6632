---
# Runs scripts from files/ as one. Raw, because kubespray is what installs Python on a bare node.
- name: "{{ kud_title | default('Run scripts') }}"
  hosts: kud_chosen
  gather_facts: false
  become: true
  serial: "{{ kud_serial | default('100%') }}"
  any_errors_fatal: "{{ kud_serial is defined }}"
  tasks:
    - name: "{{ kud_title }}"
      ansible.builtin.raw: >-
        env KUD_BIN={{ bin_dir | default('/usr/local/bin') | quote }}
        sh -c {{ query('ansible.builtin.file', *kud_scripts) | join(kud_newline) | quote }}
        kud {{ kud_arguments | map('quote') | join(' ') }}
      vars:
        kud_newline: "\n"
      register: kud_script
      changed_when: "'kud:changed' in kud_script.stdout"

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report: "{{ kud_script.stdout_lines }}"
