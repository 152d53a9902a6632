---
- name: Write the mirrors
  ansible.builtin.template:
    src: hosts.toml.j2
    dest: /etc/proxy/{{ item.prefix }}.toml
    mode: "0600"
  loop: "{{ proxy_mirrors }}"

- name: Write the members
  ansible.builtin.copy:
    content: "{{ groups['k8s_cluster'] | map('extract', hostvars, 'main_ip') | join(' ') }} {{ proxy_workers + 1 }}"
    dest: /etc/proxy/members
    mode: "0600"

- name: Unpack the proxy
  ansible.builtin.unarchive:
    src: /tmp/proxy-{{ proxy_version | default(1) }}.tar.gz
    dest: /opt
    remote_src: true
