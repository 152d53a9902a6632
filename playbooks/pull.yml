---
# Runs beside kubespray, once that has installed the runtime. stage.yml worked out kud_pull.
- name: Pull the images
  hosts: k8s_cluster
  gather_facts: false
  become: true
  tasks:
    # The script comes on stdin, so that a proxy's password is on no command line.
    - name: Run the script
      ansible.builtin.command:
        cmd: sh -s
        stdin: |
          {% for name, value in kud_pull.items() %}
          export {{ name }}={{ value | quote }}
          {% endfor %}
          {{ lookup('ansible.builtin.file', 'pull.sh') }}
      register: kud_pulled
      until: kud_pulled is succeeded
      retries: "{{ kud_pull.retries | int }}"
      delay: 4
      changed_when: true
      ignore_errors: true
      no_log: true

    - name: Pull the images
      ansible.builtin.assert:
        that: kud_pulled is not failed
        fail_msg: "{{ kud_pulled.stderr | default(kud_pulled.msg) | default('') }}"
        quiet: true
