---
# For a living cluster whose admin.conf kud does not have.
- name: Fetch the cluster's credentials
  hosts: kube_control_plane
  gather_facts: false
  become: true
  tasks:
    - name: Read admin.conf
      ansible.builtin.slurp:
        src: "{{ kube_config_dir | default('/etc/kubernetes') }}/admin.conf"
      register: kud_admin_conf
      no_log: true

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report: "{{ kud_admin_conf.content }}"
      no_log: true
