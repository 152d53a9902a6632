---
# Works the lists out as kubespray's templates do.
- name: Read the feature gates that each node is given
  hosts: k8s_cluster
  gather_facts: false
  tasks:
    - name: Report to kud
      ansible.builtin.set_stats:
        per_host: true
        data:
          kud_report:
            node: "{{ kube_override_hostname | default(inventory_hostname, true) }}"
            runtimeConfig: "{{ kube_api_runtime_config | default([], true) }}"
            lists:
              kube-apiserver: "{{ kube_apiserver_feature_gates | default(kud_common, true) }}"
              kube-controller-manager: "{{ kube_controller_feature_gates | default(kud_common, true) }}"
              kube-scheduler: "{{ kube_scheduler_feature_gates | default(kud_common, true) }}"
              kubelet: "{{ kubelet_feature_gates | default(kud_common, true) }}"
              kube-proxy: "{{ kube_proxy_feature_gates | default(kud_common, true) }}"
      vars:
        kud_common: "{{ kube_feature_gates | default([], true) }}"
