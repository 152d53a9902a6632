kube_network_plugin: flannel
pods_each: 120
kubelet_max_pods: "{{ pods_each }}"
upstream_dns_servers: [192.0.2.53]
web_replicas: 2
site_note: "<a & b> é"
site_ratio: 0.5
