---
# A small addon in KUD's form: a web server behind a service.
- name: Deploy a web server
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply its manifests
      ansible.builtin.command:
        argv: [kubectl, apply, --filename, "-"]
        stdin: "{{ lookup('ansible.builtin.template', 'web.yaml.j2') }}"
      register: web_applied
      changed_when: web_applied.stdout_lines | reject('search', ' unchanged$') | list | length > 0

    - name: Wait for the roll-out
      ansible.builtin.command:
        argv: [kubectl, --namespace, web, rollout, status, deployment/web, --timeout=3m]
      changed_when: false
