---
- name: Install etcd
  ansible.builtin.command:
    cmd: bash -s
    stdin: "{{ query('file', 'lib.sh', 'etcd.sh') | join('\n') }}"
  environment:
    ETCD: "{{ etcd_download_url }} {{ etcd_binary_checksum }}"
    ENVIRONMENT_FILE: "{{ lookup('template', 'etcd.env.j2') }}"
  register: standin_etcd
  changed_when: "'changed: ' in standin_etcd.stdout"
  when: "'etcd' in group_names"

- name: Install containerd and kubelet
  ansible.builtin.command:
    cmd: bash -s
    stdin: "{{ query('file', 'lib.sh', 'node.sh') | join('\n') }}"
  environment:
    CONTAINERD: "{{ containerd_download_url }} {{ containerd_archive_checksum }}"
    RUNC: "{{ runc_download_url }} {{ runc_binary_checksum }}"
    CNI: "{{ cni_download_url }} {{ cni_binary_checksum }}"
    CRICTL: "{{ crictl_download_url }} {{ crictl_binary_checksum }}"
    KUBEADM: "{{ kubeadm_download_url }} {{ kubeadm_binary_checksum }}"
    KUBECTL: "{{ kubectl_download_url }} {{ kubectl_binary_checksum }}"
    KUBELET: "{{ kubelet_download_url }} {{ kubelet_binary_checksum }}"
    REGISTRY: "{{ kube_image_repo }}"
    NODE_NAME: "{{ inventory_hostname }}"
    NODE_ADDRESS: "{{ standin_address }}"
    CLOUD_PROVIDER: "{{ cloud_provider | default('') }}"
    CONTAINERD_CONFIG: "{{ lookup('template', 'containerd.toml.j2') }}"
    KUBELET_CONFIG: "{{ lookup('template', 'kubelet-config.yaml.j2') }}"
    KUBEADM_CONFIG: "{{ lookup('template', 'kubeadm-config.yaml.j2') if 'kube_control_plane' in group_names else '' }}"
    GIVEN_VARIABLES: >-
      {{ (dict(names | zip(query('vars', *names))) | to_nice_json if inventory_hostname == standin_first else '') | string }}
  vars:
    names: "{{ query('varnames', *standin_reported_patterns) }}"
  register: standin_node
  changed_when: "'changed: ' in standin_node.stdout"
  when: "'k8s_cluster' in group_names"
