---
# Does the work of kubespray's download role in one round trip, from kubespray's own list.
# The list is rendered for each host, so architectures and mirrors may differ among them.
- name: Stage kubespray's downloads
  hosts: k8s_cluster:etcd
  gather_facts: true
  gather_subset: ["!all", network]
  become: true
  vars_files: [vars/downloads.yml]
  tasks:
    - name: Load kubespray's defaults and proxy settings
      ansible.builtin.import_role:
        name: network_facts

    - name: Render the list once
      ansible.builtin.set_fact:
        kud_downloads: "{{ kud_wanted }}"
      no_log: true

    - name: Fetch, verify and unpack the files
      kud_stage:
        files: "{{ kud_downloads | rejectattr('container') }}"
        proxies: "{{ proxy_env }}"
        validate_certs: "{{ download_validate_certs }}"
        retries: "{{ download_retries }}"
        delay: "{{ retry_stagger | default(5) }}"
      register: kud_staged
      no_log: true

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        aggregate: false
        data:
          kud_report:
            faults: "{{ kud_staged.faults }}"
            pull: "{{ proxy_env | combine(kud_settings) }}"
      vars:
        kud_settings:
          kubeadm_from: >-
            {{ kud_downloads | selectattr('name', 'eq', 'kubeadm') | map(attribute='dest') | join if 'kube_control_plane' in group_names else '' }}
          kubeadm_to: "{{ bin_dir }}/kubeadm"
          list_command: "{{ '' if download_always_pull else image_info_command }}"
          pull_command: "{{ image_pull_command }}"
          images: "{{ (kud_own_images + kud_kubeadm_images) | join(' ') if download_container else '' }}"
          retries: "{{ download_retries }}"
      no_log: true
