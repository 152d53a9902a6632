---
# Read-only, for a support bundle.
- name: Read the nodes' journals
  hosts: k8s_cluster:etcd
  gather_facts: false
  become: true
  tasks:
    - name: Read the end of each service's journal
      ansible.builtin.raw: >-
        sh -c 'uname -a; df -h /var/lib; systemctl --failed --no-pager --plain;
        for unit in kubelet containerd docker cri-dockerd crio etcd;
        do echo "=== $unit"; journalctl --no-pager --quiet --lines 300 --unit $unit; done; true'
      register: kud_journals
      changed_when: false

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report: "{{ kud_journals.stdout_lines }}"
