---
- name: Read admin.conf
  ansible.builtin.slurp:
    src: /etc/kubernetes/admin.conf
  register: standin_admin_conf
  no_log: true
  when: kubeconfig_localhost | default(false) | bool

- name: Write admin.conf on the controller
  when: kubeconfig_localhost | default(false) | bool
  delegate_to: localhost
  become: false
  block:
    - name: Create the artifacts folder
      ansible.builtin.file:
        path: "{{ standin_artifacts_dir }}"
        state: directory
        mode: "0750"
      when: standin_artifacts_dir is not directory

    - name: Write admin.conf
      ansible.builtin.copy:
        content: "{{ standin_admin_conf.content | b64decode }}"
        dest: "{{ standin_artifacts_dir }}/admin.conf"
        mode: "0600"
      no_log: true

# Without become, fetch streams the file instead of encoding it in memory.
- name: Copy kubectl to the controller
  ansible.builtin.fetch:
    src: /usr/local/bin/kubectl
    dest: "{{ standin_artifacts_dir }}/kubectl"
    flat: true
  become: false
  when:
    - kubectl_localhost | default(false) | bool
    - standin_node is changed or (standin_artifacts_dir ~ '/kubectl') is not file
