---
cluster_name: cluster.local
dns_domain: "{{ cluster_name }}"
kube_encrypt_token: "{{ lookup('password', credentials_dir + '/token.creds') }}"
kubelet_config_extra_args: {}
kubelet_custom_flags: []
kubelet_max_pods: 110
kubelet_status_update_frequency: 10s
minimal_node_memory_mb: 1024
proxy_enabled: true
proxy_mirrors: []
proxy_workers: 1
