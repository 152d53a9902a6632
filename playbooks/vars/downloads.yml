---
# What kubespray downloads for a host. The images need the fact kud_downloads, which is kud_wanted rendered once.
kud_wanted: >-
  {%- set wanted = [] -%}
  {%- for name, item in downloads.items() if (item.enabled or (name == 'helm' and kud_has_charts)) and item.groups | intersect(group_names) -%}
  {%- set _ = wanted.append(download_defaults | combine(item, {'name': name})) -%}
  {%- endfor -%}
  {{ wanted }}
# The roles that install a chart fetch helm whatever helm_enabled says.
kud_has_charts: >-
  {{ true if kubelet_csr_approver_enabled | default(kubelet_rotate_server_certificates)
     or (kube_network_plugin == 'custom_cni' and custom_cni_chart_release_name | default('')) else false }}
kud_own_images: >-
  {%- set names = [] -%}
  {%- for item in kud_downloads | selectattr('container') -%}
  {%- set _ = names.append(item.repo ~ ('@sha256:' ~ item.sha256 if item.sha256 | default('') else ':' ~ item.tag)) -%}
  {%- endfor -%}
  {{ names }}
kud_kubeadm_programs: >-
  {{ (['apiserver', 'controller-manager', 'scheduler'] if 'kube_control_plane' in group_names else [])
     + (['proxy'] if 'k8s_cluster' in group_names else []) }}
kud_kubeadm_images: >-
  {{ [] if skip_kubeadm_images | default(false)
     else kud_kubeadm_programs | map('regex_replace', '^(.+)$', kubeadm_image_repo ~ '/kube-\1:v' ~ kube_version) }}
