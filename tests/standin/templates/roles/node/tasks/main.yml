---
- name: Work out the address
  ansible.builtin.set_fact:
    main_ip: "{{ ip | default(ansible_default_ipv4.address) }}"

- name: Stop if there is too little memory
  ansible.builtin.assert:
    that: ansible_memtotal_mb >= minimal_node_memory_mb

- name: Stop if there are too many pods
  ansible.builtin.assert:
    that: kubelet_max_pods | int < 5000

- name: Add Debian's packages
  ansible.builtin.debug:
    msg: "{{ debian_packages | default([]) | length }}"
  when: ansible_os_family == 'Debian'

- name: Include the kubelet
  ansible.builtin.include_tasks: "{{ item }}.yml"
  loop: [kubelet]
