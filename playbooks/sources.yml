---
# Lists what kubespray would download, for a bundle. No task leaves the controller: kud gives the facts that the list needs.
- name: List kubespray's downloads
  hosts: k8s_cluster:etcd
  gather_facts: false
  vars_files: [vars/downloads.yml]
  tasks:
    - name: Load kubespray's defaults
      ansible.builtin.import_role:
        name: kubespray_defaults

    - name: Render the list once
      ansible.builtin.set_fact:
        kud_downloads: "{{ kud_wanted }}"

    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        aggregate: false
        data:
          kud_report:
            files: "{{ kud_downloads | rejectattr('container') }}"
            images: "{{ kud_own_images + kud_kubeadm_images + ([kud_etcd_image] if etcd_deployment_type == 'kubeadm' else []) }}"
            unlisted: "{{ kud_unlisted | dict2items | selectattr('value') | map(attribute='key') }}"
      vars:
        kud_etcd_image: "{{ etcd_image_repo }}:{{ etcd_image_tag }}"
        kud_unlisted:
          Cilium's chart and operator: "{{ downloads.cilium.enabled | bool }}"
          the charts of the CSR approver or of custom_cni: "{{ kud_has_charts | trim | bool }}"
          the helper image of the local path provisioner: "{{ downloads.local_path_provisioner.enabled | bool }}"
          Docker's packages: "{{ container_manager == 'docker' }}"
