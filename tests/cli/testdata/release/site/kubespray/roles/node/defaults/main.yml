kubelet_max_pods: 110
