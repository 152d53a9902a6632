---
# The cases of kubespray's tests/testcases/tests.yml that need no download, on the hosts that it gives them.
- name: Run kubespray's own tests
  hosts: k8s_cluster
  vars:
    cases: "{{ checkout }}/tests/testcases"
  tasks:
    - name: Read kubespray's defaults
      ansible.builtin.include_role:
        name: kubespray_defaults
        public: true

    - name: Test the API servers
      ansible.builtin.include_tasks: "{{ cases }}/010_check-apiserver.yml"
      when: "'kube_control_plane' in group_names"

    - name: Test through the API
      ansible.builtin.include_tasks: "{{ cases }}/{{ test_case }}"
      loop: [015_check-nodes-ready.yml, 020_check-pods-running.yml, 025_check-csr-request.yml]
      loop_control:
        loop_var: test_case
      when: inventory_hostname == groups.kube_control_plane[0]

    - name: Test the routes
      ansible.builtin.include_tasks: "{{ cases }}/040_check-network-adv.yml"
