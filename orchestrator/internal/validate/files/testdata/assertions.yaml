# What kud does about each assertion of kubespray. A key is a digest of the assertion's condition.
#   check: the check on files that refuses a cluster with these vars or hosts, and passes one with only the given
#   node: the check on nodes that covers it
#   reason: why there is no check
playbooks/ansible_version.yml:
  assertions:
    k843d0e: {reason: "The toolchain builds or verifies the release's ansible-core."}
    k1c42ab: {reason: "The toolchain builds or verifies the release's ansible-core."}
    k5d8286: {reason: "The toolchain installs the release's Python requirements."}
    k4801d1: {reason: "The toolchain installs the release's Python requirements."}
playbooks/remove_node.yml:
  assertions:
    k4698bd: {reason: "It is about the arguments of a playbook that removes nodes."}
    k5a50c4: {reason: "It is about the arguments of a playbook that removes nodes."}
    k988c7b: {reason: "It is about the arguments of a playbook that removes nodes."}
playbooks/reset.yml:
  assertions:
    kec4b51: {reason: "It is about the answer to a prompt."}
roles/bootstrap-os/tasks/main.yml:
  assertions:
    k755b95: {reason: "No playbook uses this old name of a role."}
roles/container-engine/docker/tasks/set_facts_dns.yml:
  given: {container_manager: docker, resolvconf_mode: docker_dns}
  assertions:
    k8e7111: {check: dns, vars: {upstream_dns_servers: [192.0.2.51, 192.0.2.52, 192.0.2.53], docker_dns_servers_strict: true}}
    kcfda58: {check: dns, vars: {searchdomains: [a, b, c, d, e]}}
    kf28246: {check: dns, vars: {searchdomains: [&long aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, *long, *long, *long]}}
roles/download/tasks/check_pull_required.yml:
  assertions:
    k18aa68: {reason: "It reads the images on a node."}
roles/download/tasks/download_container.yml:
  assertions:
    k374800: {reason: "It reads the cache of images, which the run itself may fill."}
roles/download/tasks/prep_download.yml:
  assertions:
    kfc176e: {reason: "It reads the rights of the user on the controller."}
roles/etcd/tasks/clean_v2_store.yml:
  assertions:
    ka9e32b: {reason: "It compares with the running cluster.", releases: [v2.31.0]}
roles/helm-apps/meta/argument_specs.yml:
  given: {kube_network_plugin: custom_cni, custom_cni_chart_release_name: cni, custom_cni_chart_ref: repo/cni}
  assertions:
    k1f76a6: {check: type, vars: {custom_cni_chart_values: [a]}}
roles/kubernetes-apps/csi_driver/azuredisk/tasks/azure-credential-check.yml:
  given:
    azure_csi_enabled: true
    azure_csi_use_instance_metadata: true
    azure_csi_tenant_id: x
    azure_csi_subscription_id: x
    azure_csi_aad_client_id: x
    azure_csi_aad_client_secret: x
    azure_csi_resource_group: x
    azure_csi_location: x
    azure_csi_subnet_name: x
    azure_csi_security_group_name: x
    azure_csi_vnet_name: x
    azure_csi_vnet_resource_group: x
  assertions:
    k474a8d: {check: cloud-credentials, vars: {azure_csi_tenant_id: ""}}
    k7fc30d: {check: cloud-credentials, vars: {azure_csi_subscription_id: ""}}
    ka834f3: {check: cloud-credentials, vars: {azure_csi_aad_client_id: ""}}
    kbb5ff9: {check: cloud-credentials, vars: {azure_csi_aad_client_secret: ""}}
    kac68a4: {check: cloud-credentials, vars: {azure_csi_resource_group: ""}}
    ka22ea3: {check: cloud-credentials, vars: {azure_csi_location: ""}}
    k0d0e96: {check: cloud-credentials, vars: {azure_csi_subnet_name: ""}}
    k550665: {check: cloud-credentials, vars: {azure_csi_security_group_name: ""}}
    kc6f8b8: {check: cloud-credentials, vars: {azure_csi_vnet_name: ""}}
    kafc87e: {check: cloud-credentials, vars: {azure_csi_vnet_resource_group: ""}}
    kd47b93: {check: cloud-credentials, vars: {azure_csi_use_instance_metadata: "true"}}
roles/kubernetes-apps/csi_driver/cinder/tasks/cinder-credential-check.yml:
  given:
    cinder_csi_enabled: true
    cinder_auth_url: x
    cinder_region: x
    cinder_username: x
    cinder_password: x
    cinder_tenant_id: x
    cinder_domain_id: x
  assertions:
    k1d6b6f: {check: cloud-credentials, vars: {cinder_auth_url: ""}}
    kbcf383: {check: cloud-credentials, vars: {cinder_username: "", cinder_application_credential_name: ""}}
    k8ca27e: {check: cloud-credentials, vars: {cinder_application_credential_id: "", cinder_application_credential_name: x, cinder_application_credential_secret: x}}
    k612d8f: {check: cloud-credentials, vars: {cinder_application_credential_secret: "", cinder_application_credential_name: x, cinder_application_credential_id: x}}
    k183e90: {check: cloud-credentials, vars: {cinder_application_credential_name: "", cinder_application_credential_secret: "", cinder_password: ""}}
    k5d6ef4: {check: cloud-credentials, vars: {cinder_region: ""}}
    k8b27bc: {check: cloud-credentials, vars: {cinder_tenant_id: "", cinder_tenant_name: "", cinder_application_credential_name: ""}}
    k45f850: {check: cloud-credentials, vars: {cinder_domain_id: "", cinder_domain_name: "", cinder_application_credential_name: ""}}
roles/kubernetes-apps/csi_driver/gcp_pd/tasks/main.yml:
  given: {gcp_pd_csi_enabled: true, gcp_pd_csi_sa_cred_file: x}
  assertions:
    kb29476: {check: cloud-credentials, vars: {gcp_pd_csi_sa_cred_file: ""}}
roles/kubernetes-apps/csi_driver/upcloud/tasks/main.yml:
  given: {upcloud_csi_enabled: true, upcloud_username: x, upcloud_password: x}
  assertions:
    k7c1d02: {check: cloud-credentials, vars: {upcloud_username: ""}}
    kefb542: {check: cloud-credentials, vars: {upcloud_password: ""}}
roles/kubernetes-apps/csi_driver/vsphere/tasks/vsphere-credentials-check.yml:
  given:
    vsphere_csi_enabled: true
    external_vsphere_vcenter_ip: x
    external_vsphere_user: x
    external_vsphere_password: x
    external_vsphere_datacenter: x
    external_vsphere_kubernetes_cluster_id: x
  assertions:
    k69e938: {check: cloud-credentials, vars: {external_vsphere_vcenter_ip: ""}}
    k4e79b7: {check: cloud-credentials, vars: {external_vsphere_vcenter_port: ""}}
    k38df43: {check: cloud-credentials, vars: {external_vsphere_insecure: ""}}
    kd42690: {check: cloud-credentials, vars: {external_vsphere_user: ""}}
    kca5af6: {check: cloud-credentials, vars: {external_vsphere_password: ""}}
    k9fc838: {check: cloud-credentials, vars: {external_vsphere_datacenter: ""}}
    k980380: {check: cloud-credentials, vars: {external_vsphere_kubernetes_cluster_id: ""}}
roles/kubernetes-apps/external_cloud_controller/huaweicloud/tasks/huaweicloud-credential-check.yml:
  given:
    cloud_provider: external
    external_cloud_provider: huaweicloud
    external_huaweicloud_auth_url: x
    external_huaweicloud_access_key: x
    external_huaweicloud_secret_key: x
    external_huaweicloud_region: x
    external_huaweicloud_project_id: x
  assertions:
    k145ddb: {check: cloud-credentials, vars: {external_huaweicloud_auth_url: ""}}
    kcf75fe: {check: cloud-credentials, vars: {external_huaweicloud_access_key: ""}}
    k4a3310: {check: cloud-credentials, vars: {external_huaweicloud_secret_key: ""}}
    k63b865: {check: cloud-credentials, vars: {external_huaweicloud_region: ""}}
    kd6823a: {check: cloud-credentials, vars: {external_huaweicloud_project_id: ""}}
roles/kubernetes-apps/external_cloud_controller/oci/tasks/main.yml:
  given:
    cloud_provider: external
    external_cloud_provider: oci
    external_oracle_auth_key: x
    external_oracle_auth_region: x
    external_oracle_auth_tenancy: x
    external_oracle_auth_user: x
    external_oracle_auth_fingerprint: x
    external_oracle_compartment: x
    external_oracle_vcn: x
    external_oracle_load_balancer_subnet1: x
    external_oracle_load_balancer_subnet2: x
  assertions:
    k195f15: {check: cloud-credentials, vars: {external_oracle_auth_key: ""}}
    kbf3828: {check: cloud-credentials, vars: {external_oracle_auth_region: ""}}
    k1df7b4: {check: cloud-credentials, vars: {external_oracle_auth_tenancy: ""}}
    kd315f2: {check: cloud-credentials, vars: {external_oracle_auth_user: ""}}
    k59a41b: {check: cloud-credentials, vars: {external_oracle_auth_fingerprint: ""}}
    kb95502: {check: cloud-credentials, vars: {external_oracle_compartment: ""}}
    ka76dc4: {check: cloud-credentials, vars: {external_oracle_vcn: ""}}
    k43bf44: {check: cloud-credentials, vars: {external_oracle_load_balancer_subnet1: ""}}
    k191293: {check: cloud-credentials, vars: {external_oracle_load_balancer_subnet2: ""}}
    kcd7739: {check: cloud-credentials, vars: {external_oracle_load_balancer_security_list_management_mode: all}}
roles/kubernetes-apps/external_cloud_controller/openstack/tasks/openstack-credential-check.yml:
  given:
    cloud_provider: external
    external_cloud_provider: openstack
    external_openstack_auth_url: x
    external_openstack_region: x
    external_openstack_username: x
    external_openstack_password: x
    external_openstack_tenant_id: x
    external_openstack_domain_id: x
  assertions:
    k180cc4: {check: cloud-credentials, vars: {external_openstack_auth_url: ""}}
    kd3dfff: {check: cloud-credentials, vars: {external_openstack_username: "", external_openstack_application_credential_name: ""}}
    k3f5892: {check: cloud-credentials, vars: {external_openstack_application_credential_id: "", external_openstack_application_credential_name: x, external_openstack_application_credential_secret: x}}
    k0edd02: {check: cloud-credentials, vars: {external_openstack_application_credential_secret: "", external_openstack_application_credential_name: x, external_openstack_application_credential_id: x}}
    k6a76e6: {check: cloud-credentials, vars: {external_openstack_application_credential_name: "", external_openstack_application_credential_secret: "", external_openstack_password: ""}}
    k906fe7: {check: cloud-credentials, vars: {external_openstack_region: ""}}
    k8ae28e: {check: cloud-credentials, vars: {external_openstack_tenant_id: "", external_openstack_tenant_name: "", external_openstack_application_credential_name: ""}}
    k89496b: {check: cloud-credentials, vars: {external_openstack_domain_id: "", external_openstack_domain_name: "", external_openstack_application_credential_name: ""}}
roles/kubernetes-apps/external_cloud_controller/vsphere/tasks/vsphere-credentials-check.yml:
  given:
    cloud_provider: external
    external_cloud_provider: vsphere
    external_vsphere_vcenter_ip: x
    external_vsphere_user: x
    external_vsphere_password: x
    external_vsphere_datacenter: x
  assertions:
    kb6f22a: {check: cloud-credentials, vars: {external_vsphere_vcenter_ip: ""}}
    kaa1aa5: {check: cloud-credentials, vars: {external_vsphere_vcenter_port: ""}}
    k590937: {check: cloud-credentials, vars: {external_vsphere_insecure: ""}}
    k1691cc: {check: cloud-credentials, vars: {external_vsphere_user: ""}}
    k7a0e9a: {check: cloud-credentials, vars: {external_vsphere_password: ""}}
    k2933ac: {check: cloud-credentials, vars: {external_vsphere_datacenter: ""}}
roles/kubernetes-apps/metallb/tasks/main.yml:
  given: {metallb_enabled: true, kube_proxy_strict_arp: true}
  assertions:
    k9d7159: {check: metallb, vars: {kube_proxy_strict_arp: false}}
    k782b9a: {check: metallb, vars: {matallb_auto_assign: true}}
roles/kubernetes-apps/registry/tasks/main.yml:
  given: {registry_enabled: true}
  assertions:
    k1de802: {check: registry, vars: {registry_service_type: Ingress}}
    kd03e0d: {check: registry, vars: {registry_service_type: NodePort, registry_service_cluster_ip: 10.233.0.9}}
    k91e63f: {check: registry, vars: {registry_service_loadbalancer_ip: 192.0.2.99}}
    ka4a8f2: {check: registry, vars: {registry_service_nodeport: "30500"}}
roles/kubernetes/node/tasks/loadbalancer/kube-vip.yml:
  given: {kube_vip_enabled: true}
  assertions:
    kcb2b6f: {check: kube-vip, vars: {kube_vip_arp_enabled: true}}
    k8a4b03: {check: kube-vip, vars: {kube_vip_bgp_enabled: true, kube_vip_bgp_sourceip: 192.0.2.1, kube_vip_bgp_sourceif: eth0}, releases: [v2.31.0]}
roles/kubernetes/preinstall/tasks/0040-verify-settings.yml:
  assertions:
    kab8255: {reason: "kud gives kubespray no --limit."}
    k6c4922: {node: os}
    k57e1c6: {node: os}
    k46b007: {node: memory}
    k78581a: {node: memory}
    k37149a: {node: address}
    k484d8b: {node: kernel}
    kf6d14a: {node: kernel}
    kadee87: {check: host-name, hosts: "ce Node_2:w"}
    k6c07cd: {node: nameserver}
    kd3ac28: {node: os}
roles/kubespray-defaults/tasks/main.yml:
  assertions:
    kfde1a5: {reason: "No playbook uses this old name of a role."}
roles/kubespray_defaults/defaults/main/main.yml:
  assertions:
    k0341dd: {check: api-endpoint, vars: {loadbalancer_apiserver: {port: 6443}}, releases: [v2.30.0, v2.31.0]}
roles/network_plugin/calico/rr/tasks/update-node.yml:
  assertions:
    k2b13ec: {reason: "It counts the attempts of a task."}
roles/network_plugin/calico/tasks/check.yml:
  assertions:
    k0f1312: {check: calico, vars: {ipip: true}}
    k362a67: {check: calico, vars: {ipip_mode: Always}}
    kaae680: {check: calico, vars: {calcio_ipam_autoallocateblocks: true}}
    k8e898e: {check: component-version, vars: {calico_version: 3.1.0}, releases: [v2.29.1, v2.30.0]}
    kc95a0c: {reason: "It compares with the running cluster."}
    ka2ba36: {check: calico, hosts: "ce w r"}
    k84108a: {check: calico, vars: {cluster_id: one}, hosts: "ce w r"}
    k4f1f06: {reason: "kud declares calico_rr a child of k8s_cluster."}
    k2c3b22: {reason: "It has a default."}
    kafe7d4: {check: calico, vars: {calico_pool_name: a}}
    k94bceb: {check: calico, vars: {calico_network_backend: bgp}}
    kde5648: {check: calico, vars: {calico_ipip_mode: "Off"}}
    kf97123: {check: calico, vars: {calico_vxlan_mode: "Off"}}
    kb9ca58: {check: calico, vars: {calico_ipip_mode: Always}}
    ke06982: {check: calico, vars: {calico_ipip_mode: CrossSubnet, calico_vxlan_mode: CrossSubnet}}
    k7525de: {reason: "It compares with the running cluster."}
    k5b4eeb: {reason: "It compares with the running cluster."}
    kf1a25f: {reason: "It compares with the running cluster."}
    k86236c: {reason: "It compares with the running cluster."}
    ka08065: {reason: "It compares with the running cluster."}
    ka783e4: {reason: "It compares with the running cluster."}
    k32914c: {reason: "It compares with the running cluster."}
    kea5f08: {reason: "It compares with the running cluster."}
    k13b3bc: {check: calico, vars: {calico_apiserver_enabled: true, calico_datastore: etcd}}
    kcdf9fa: {check: calico, vars: {typha_enabled: true, calico_datastore: etcd}}
    ke58116: {check: calico, vars: {ipv6_stack: true, calico_ipip_mode_ipv6: Always}}
    k6533ee: {check: component-version, vars: {calico_version: 3.1.0}, releases: [v2.31.0]}
roles/network_plugin/calico/tasks/install.yml:
  assertions:
    kf6fbc2: {check: calico, vars: {calico_pool_cidr: 10.1.0.0/16}}
    kd5672c: {check: calico, vars: {ipv6_stack: true, calico_pool_cidr_ipv6: "fd00:1::/112"}}
roles/network_plugin/cilium/tasks/check.yml:
  given: {kube_network_plugin: cilium, kube_owner: root}
  assertions:
    k63a574: {check: cilium, vars: {cilium_encryption_enabled: true}}
    k74dbd5: {check: cilium, vars: {cilium_ipsec_enabled: true, cilium_encryption_type: wireguard}}
    k5ed010: {node: kernel}
    keb4834: {check: cilium, vars: {cilium_identity_allocation_mode: etcd}}
    k345c1c: {check: cilium, vars: {cilium_cluster_id: 256}}
    k368842: {check: cilium, vars: {cilium_cluster_id: -1}}
    k601578: {check: cilium, vars: {cilium_encryption_enabled: true, cilium_encryption_type: tls}}
    kcf9297: {check: cilium, vars: {cilium_version: 1.14.0}}
    kbb78e5: {check: cilium, vars: {cilium_hubble_event_buffer_capacity: 4096}}
roles/network_plugin/custom_cni/tasks/main.yml:
  given: {kube_network_plugin: custom_cni, custom_cni_manifests: [cni.yml]}
  assertions:
    k33ed75: {check: conflict, vars: {custom_cni_manifests: []}}
roles/network_plugin/flannel/tasks/main.yml:
  assertions:
    kdb5a0d: {node: kernel}
roles/recover_control_plane/control-plane/tasks/main.yml:
  assertions:
    k174d9f: {reason: "It reads the result of a command."}
roles/recover_control_plane/etcd/tasks/main.yml:
  assertions:
    k31d3d7: {reason: "It reads the result of a command."}
roles/remove-node/pre-remove/tasks/main.yml:
  assertions:
    kf079fe: {reason: "No playbook uses this old name of a role."}
roles/upgrade/pre-upgrade/tasks/main.yml:
  assertions:
    k150323: {reason: "It reads the result of a command."}
roles/validate_inventory/tasks/main.yml:
  assertions:
    k676900: {reason: "kud gives kubespray no tag master.", releases: [v2.29.1]}
    k7f3343: {reason: "kud gives kubespray no tag master.", releases: [v2.29.1]}
    k803095: {check: control-plane, hosts: "e w"}
    k4b0d87: {check: etcd-hosts, hosts: "c w"}
    k9b3bcb: {check: kube-version, vars: {kube_version: 1.30.4}}
    k68686c: {check: type, vars: {download_run_once: "false"}}
    k0e40d2: {check: type, vars: {deploy_netchecker: "false"}, releases: [v2.29.1, v2.30.0]}
    k8742ae: {check: type, vars: {download_always_pull: "false"}}
    kc2a7a5: {check: type, vars: {helm_enabled: "false"}}
    k8830a9: {check: type, vars: {openstack_lbaas_enabled: "false"}}
    k24b500: {check: etcd-quorum, hosts: "ce ew"}
    k93e35c: {check: range-size, vars: {kube_network_plugin: flannel, kubelet_max_pods: 255}}
    k7d7750: {check: conflict, vars: {dashboard_enabled: true, authorization_modes: [Node]}, releases: [v2.29.1, v2.30.0]}
    k074b6f: {check: cloud, vars: {cloud_provider: aws}}
    k11124d: {check: cloud, vars: {cloud_provider: external, external_cloud_provider: aws}}
    k741015: {check: network-range, vars: {kube_service_addresses: 10.1.0.1}}
    k2bdab4: {check: network-range, vars: {kube_pods_subnet: 10.1.0.1}}
    k1d4279: {check: range-overlap, vars: {kube_pods_subnet: 10.233.0.0/20}}
    kbf8cea: {check: range-size, vars: {kube_network_plugin: flannel, kube_pods_subnet: 10.1.0.0/24}}
    k5b3327: {check: network-range, vars: {ipv6_stack: true, kube_service_addresses_ipv6: "fd00:1::1"}}
    kb48975: {check: network-range, vars: {ipv6_stack: true, kube_pods_subnet_ipv6: "fd00:1::1"}}
    k7f900e: {check: range-overlap, vars: {ipv6_stack: true, kube_pods_subnet_ipv6: "fd00:1::/112", kube_service_addresses_ipv6: "fd00:1::/112"}}
    ka00987: {check: range-size, vars: {ipv6_stack: true, kube_network_plugin: flannel, kube_network_node_prefix_ipv6: 112}}
    kcd967a: {check: choice, vars: {kube_network_plugin: other}}
    k790fcd: {check: choice, vars: {dns_mode: other}}
    k9d329e: {check: choice, vars: {kube_proxy_mode: other}}
    k84e574: {check: choice, vars: {cert_management: other}}
    k4e8f33: {check: choice, vars: {resolvconf_mode: other}}
    k9f2301: {check: choice, vars: {container_manager: docker, etcd_deployment_type: pod}}
    kf8fc94: {check: conflict, vars: {container_manager: crio, etcd_deployment_type: docker}}
    k9b7e31: {check: runtime, vars: {container_manager: podman}}
    k7044ad: {check: conflict, vars: {download_localhost: true}}
    k41cb32: {check: conflict, vars: {container_manager: docker, kata_containers_enabled: true}}
    ka85f4d: {check: conflict, vars: {container_manager: crio, gvisor_enabled: true}}
    k309d72: {check: component-version, vars: {containerd_version: 1.2.0, containerd_checksum: "sha256:aa"}}
    k6efce4: {check: conflict, vars: {kube_external_ca_mode: true, auto_renew_certificates: true}}
    kce4efc: {check: removed-variable, vars: {kubelet_static_pod_path: /pods}, releases: [v2.31.0]}
    k428c92: {check: kube-version, vars: {kube_version: 1.34.99, kubeadm_binary_checksum: "sha256:aa"}, releases: [v2.31.0]}
    k475fdd: {check: kube-version, vars: {kube_version: 1.34.99, kubelet_binary_checksum: "sha256:aa"}, releases: [v2.31.0]}
    k209d1a: {check: kube-version, vars: {kube_version: 1.34.99, kubectl_binary_checksum: "sha256:aa"}, releases: [v2.31.0]}
