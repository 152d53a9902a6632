---
# For kubectl and helm, which addons and tests call on the controller.
- name: Fetch a program from the control plane
  hosts: kube_control_plane[0]
  gather_facts: false
  tasks:
    - name: Fetch it, if it is there
      ansible.builtin.fetch:
        src: "{{ bin_dir | default('/usr/local/bin') }}/{{ kud_program | basename }}"
        dest: "{{ kud_program }}"
        flat: true
        fail_on_missing: false
      become: false
