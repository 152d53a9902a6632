---
# kubespray's variables with kubespray's defaults. Other names, because play variables would beat the inventory's.
standin_cluster_name: "{{ cluster_name | default('cluster.local') }}"
standin_dns_domain: "{{ dns_domain | default(standin_cluster_name) }}"
standin_pod_subnet: "{{ kube_pods_subnet | default('10.233.64.0/18') }}"
standin_service_subnet: "{{ kube_service_addresses | default('10.233.0.0/18') }}"
standin_container_manager: "{{ container_manager | default('containerd') }}"
standin_etcd_deployment_type: "{{ etcd_deployment_type | default('host') }}"
standin_feature_gates: "{{ kube_apiserver_feature_gates | default([]) or kube_feature_gates | default([]) }}"
standin_artifacts_dir: "{{ artifacts_dir | default(inventory_dir ~ '/artifacts') }}"
# No `| bool`, as in kubespray: the string "false" of a key=value argument counts as true.
standin_containerd_cgroup_driver: "{{ containerd_use_systemd_cgroup | default(true) | ternary('systemd', 'cgroupfs') }}"
standin_kubelet_cgroup_driver: "{{ kubelet_cgroup_driver | default(standin_containerd_cgroup_driver) }}"

standin_first: "{{ groups['kube_control_plane'][0] }}"
standin_address: "{{ standin_addresses[inventory_hostname] }}"
standin_addresses: "{{ lookup('template', 'addresses.yml.j2') | from_yaml }}"
standin_api_endpoint: >-
  {{ loadbalancer_apiserver.address | default(standin_addresses[standin_first]) }}:{{
     loadbalancer_apiserver.port | default(6443) }}

standin_reported_patterns:
  - ^(kubeadm|kubelet|kubectl|containerd|runc|etcd|cni|crictl)_(download_url|binary_checksum|archive_checksum)$
  - ^(kube_version|cluster_name|dns_domain|kube_pods_subnet|kube_service_addresses|kube_network_plugin)$
  - ^(container_manager|etcd_deployment_type|kubelet_cgroup_driver|containerd_use_systemd_cgroup|containerd_extra_args)$
  - ^(kube_apiserver_feature_gates|kube_feature_gates|kube_api_runtime_config)$
  - ^(kubeconfig_localhost|kubectl_localhost|artifacts_dir|http_proxy|https_proxy|kube_log_level|helm_enabled)$
