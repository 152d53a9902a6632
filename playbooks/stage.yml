---
# Does the work of kubespray's download role in one round trip, from kubespray's own list.
# The list is rendered for each host, so architectures and mirrors may differ among them.
- name: Stage kubespray's downloads
  hosts: k8s_cluster:etcd
  gather_facts: true
  gather_subset: ["!all", network]
  become: true
  tasks:
    - name: Load kubespray's defaults and proxy settings
      ansible.builtin.import_role:
        name: network_facts

    - name: Render the list once
      ansible.builtin.set_fact:
        kud_downloads: >-
          {%- set wanted = [] -%}
          {%- for item in downloads.values() if item.enabled and item.groups | intersect(group_names) -%}
          {{ wanted.append(download_defaults | combine(item)) or '' }}
          {%- endfor -%}
          {{ wanted }}
      no_log: true

    - name: Fetch, verify and unpack the files
      kud_stage:
        files: "{{ kud_downloads | rejectattr('container') }}"
        proxies: "{{ proxy_env }}"
        validate_certs: "{{ download_validate_certs }}"
      register: kud_staged
      no_log: true

    # On the control plane, nothing but the download role does this.
    - name: Install kubeadm
      ansible.builtin.copy:
        src: "{{ kud_downloads | map(attribute='dest') | select('search', '/kubeadm-[^/]*$') | first }}"
        dest: "{{ bin_dir }}/kubeadm"
        mode: "0755"
        remote_src: true
      when: "'kube_control_plane' in group_names and not kud_staged.faults"

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        aggregate: false
        data:
          kud_report:
            faults: "{{ kud_staged.faults }}"
            pull:
              command: "{{ image_pull_command }}"
              proxies: "{{ proxy_env }}"
              images: "{{ (kud_own_images + kud_kubeadm_images) if download_container | bool else [] }}"
      vars:
        kud_own_images: >-
          {%- set names = [] -%}
          {%- for item in kud_downloads | selectattr('container') -%}
          {{ names.append(item.repo ~ ('@sha256:' ~ item.sha256 if item.sha256 | default('') else ':' ~ item.tag)) or '' }}
          {%- endfor -%}
          {{ names }}
        kud_kubeadm_programs: >-
          {{ (['apiserver', 'controller-manager', 'scheduler'] if 'kube_control_plane' in group_names else [])
             + (['proxy'] if 'k8s_cluster' in group_names else []) }}
        kud_kubeadm_images: >-
          {{ [] if skip_kubeadm_images | default(false) | bool
             else kud_kubeadm_programs | map('regex_replace', '^(.+)$', kube_image_repo ~ '/kube-\1:v' ~ kube_version) }}
      no_log: true
