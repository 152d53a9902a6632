---
# Runs beside kubespray, once that has installed the runtime. stage.yml worked out kud_pull.
- name: Pull the images
  hosts: k8s_cluster
  gather_facts: false
  become: true
  tasks:
    # The script comes on stdin, so that a proxy's password is on no command line.
    - name: Pull the images
      ansible.builtin.command:
        cmd: sh -s
        stdin: |
          {% for name, value in kud_pull.proxies.items() %}
          export {{ name }}={{ value | quote }}
          {% endfor %}
          printf '%s\n' {{ kud_pull.images | map('quote') | join(' ') }} | xargs -n 1 -P 3 {{ kud_pull.command }}
      register: kud_pulled
      until: kud_pulled is succeeded
      retries: 3
      delay: 4
      changed_when: true
      failed_when: kud_pulled.rc != 0
      ignore_errors: true
      no_log: true
      when: kud_pull.images | length > 0

    - name: Require the images
      ansible.builtin.assert:
        that: kud_pulled is not failed
        fail_msg: "{{ kud_pulled.stderr | default(kud_pulled.msg) | default('') }}"
        quiet: true
