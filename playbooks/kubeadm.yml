---
# Read-only. A configuration may hold a key, so it goes through standard input and into no log.
- name: Have kubeadm validate its configuration
  hosts: kud_chosen
  gather_facts: false
  become: true
  vars:
    kud_kubeadm: "{{ bin_dir | default('/usr/local/bin') }}/kubeadm"
  tasks:
    # Raw, because a node without kubeadm may have no Python either.
    - name: Ask for kubeadm's version
      ansible.builtin.raw: "{{ kud_kubeadm | quote }} version -o short || true"
      register: kud_installed
      changed_when: false

    - name: Validate
      ansible.builtin.command:
        argv: ["{{ kud_kubeadm }}", config, validate, --config, /dev/stdin]
        stdin: "{{ item }}"
      loop: "{{ kud_configurations }}"
      when: ('v' ~ kud_version) in kud_installed.stdout_lines
      register: kud_validated
      changed_when: false
      failed_when: false
      no_log: true

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        aggregate: false
        data:
          kud_report: "{{ kud_validated.results | map('dict2items') | map('selectattr', 'key', 'in', ['rc', 'stderr']) | map('items2dict') }}"
