---
- name: Ask for a token
  ansible.builtin.command: kubeadm token create
  register: node_token
  changed_when: false

- name: Write the kubelet's configuration
  ansible.builtin.template:
    src: kubelet.yaml.j2
    dest: /etc/kubernetes/kubelet-config.yaml
    mode: "0600"

- name: Write the kubelet's flags
  ansible.builtin.copy:
    content: "{{ kubelet_custom_flags | join(' ') }} {{ node_token.stdout }} {{ kube_encrypt_token }}"
    dest: /etc/kubernetes/kubelet.env
    mode: "0600"
