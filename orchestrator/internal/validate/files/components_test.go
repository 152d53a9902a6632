package files_test

import (
	"testing"

	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/validate/files"
)

func TestWordsHandedOnToComponents(t *testing.T) {
	const refused = "error choice"
	judge(t, map[string]sample{
		"flannel's backend": {all: "kube_network_plugin: flannel, flannel_backend_type: hostgw",
			want: refused, says: "host-gw?"},
		"under another plugin":          {all: "flannel_backend_type: hostgw"},
		"a scheduler without IPVS":      {all: "kube_proxy_scheduler: roundrobin, kube_proxy_mode: iptables"},
		"in a case that is ignored":     {all: "calico_felix_chaininsertmode: append"},
		"one that Calico survives":      {all: "calico_iptables_backend: nftables", want: "warning choice"},
		"etcd's, on etcd":               {hosts: "c e", own: "n2: {etcd_log_level: verbose}", want: refused},
		"the API server's, on a worker": {own: "n2: {kube_apiserver_storage_backend: etcd2}"},
		"a swap behavior that is gone":  {all: "kubelet_fail_swap_on: false, kubelet_swap_behavior: UnlimitedSwap", want: refused},
		"a cipher in OpenSSL's words":   {all: "tls_cipher_suites: [ECDHE-RSA-AES128-GCM-SHA256]", want: refused},
		"an older spelling of one":      {all: "tls_cipher_suites: [TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305]"},
		"a type of address":             {all: `kubelet_preferred_address_types: "InternalIP,HostName"`, want: "warning choice"},
	})
}

func TestFormats(t *testing.T) {
	const refused = "error format"
	judge(t, map[string]sample{
		"good ones":      {all: "event_ttl_duration: 1h0m0s, kube_cpu_reserved: 0.5, system_memory_reserved: 1Gi"},
		"days":           {all: "kube_cert_validity_period: 365d", want: refused, says: "no duration"},
		"no unit":        {all: "kube_apiserver_request_timeout: 60", want: refused},
		"megabytes":      {all: "system_memory_reserved: 512MB", want: refused, says: "512Mi"},
		"a namespace":    {all: "cert_manager_enabled: true, cert_manager_namespace: Cert_Manager", want: refused},
		"one not in use": {all: "cert_manager_namespace: Cert_Manager"},
		"a volume":       {all: "apiserver_extra_volumes: [{name: my_certs}]", want: refused},
		"a balancer's name": {all: "apiserver_loadbalancer_domain_name: Api.example",
			want: "error api-endpoint", says: "lower-case"},
		"a balancer's address": {all: "loadbalancer_apiserver: {address: api_lb.example}", want: "error api-endpoint"},
		"a SAN": {all: `supplementary_addresses_in_ssl_keys: ["*.Example", "2001:DB8::1"]`,
			want: "error api-endpoint"},
		"Calico's pool":             {all: "calico_pool_name: Main_Pool", want: "error calico"},
		"a repeated domain":         {all: "cluster_name: a_b, dns_domain: a_b", want: "error dns", says: "cluster_name is"},
		"a deadline past its lease": {all: "kube_scheduler_leader_elect_renew_deadline: 15s", want: "error conflict"},
	})
}

func TestAdmissionPlugins(t *testing.T) {
	const on, file = "kube_apiserver_enable_admission_plugins: ", ", kube_apiserver_admission_control_config_file: true"
	const limits = ", kube_apiserver_admission_event_rate_limits: "
	judge(t, map[string]sample{
		"two in one item":          {all: on + `["NodeRestriction,PodSecurity"]`},
		"misspelt":                 {all: on + "[NodeRestrictions]", want: "error choice", says: "Did you mean NodeRestriction?"},
		"in a new minor":           {all: on + "[Novel], kube_version: 1.40.0", change: unknownRelease, want: "warning choice"},
		"too new":                  {all: on + "[NodeDeclaredFeatureValidator]", want: "error choice", says: "1.35"},
		"removed":                  {all: on + "[PodSecurityPolicy]", want: "error choice"},
		"on and off":               {all: on + "[Priority], kube_apiserver_disable_admission_plugins: [Priority]", want: "error choice"},
		"limits":                   {all: on + "[EventRateLimit]" + file + limits + "{a: {type: User}}"},
		"no limits":                {all: on + "[EventRateLimit]" + file, want: "error api-server"},
		"limits of no type":        {all: on + "[EventRateLimit]" + file + limits + "{a: {type: user}}", want: "error api-server"},
		"an own file":              {all: on + "[EventRateLimit], kube_kubeadm_apiserver_extra_args: {admission-control-config-file: a}"},
		"an image webhook":         {all: on + "[ImagePolicyWebhook]", want: "error api-server"},
		"defaults that go nowhere": {all: "kube_pod_security_use_default: true" + file, want: "warning api-server", says: "PodSecurity"},
	})
}

func TestAuthentication(t *testing.T) {
	const refused, oidc = "error api-server", "kube_oidc_auth: true, kube_oidc_client_id: a, kube_oidc_url: "
	const webhook = "kube_webhook_authorization: true, kube_webhook_authorization_url: u"
	judge(t, map[string]sample{
		"no anonymous requests": {all: "kube_api_anonymous_auth: false", want: refused},
		"by a flag":             {all: `kube_kubeadm_apiserver_extra_args: {anonymous-auth: "false"}`, want: refused},
		"but for the probes": {all: "kube_api_anonymous_auth: false, kube_apiserver_use_authentication_config_file: true, " +
			"kube_apiserver_authentication_config_anonymous: {enabled: true}"},
		"OIDC":                   {all: oidc + `"https://a"`},
		"OIDC without TLS":       {all: oidc + `"http://a"`, want: refused},
		"OIDC without its URL":   {all: "kube_oidc_auth: true, kube_oidc_client_id: a", want: "warning api-server", says: "kube_oidc_url"},
		"OIDC that is not on":    {all: "kube_oidc_url: a", want: "warning unused-setting", says: "kube_oidc_auth"},
		"a token webhook":        {all: "kube_webhook_token_auth: true", want: refused},
		"an audit webhook":       {all: "kubernetes_audit_webhook: true", want: "warning api-server"},
		"a webhook and its mode": {all: webhook + ", authorization_modes: [Node, Webhook]"},
		"a webhook without it":   {all: webhook, want: refused, says: "lacks Webhook"},
		"the mode alone":         {all: "authorization_modes: [Node, Webhook]", want: refused},
		"a misspelt mode":        {all: "authorization_modes: [node, RBAC]", want: refused, says: "Did you mean Node?"},
	})
}

func TestTheKubelet(t *testing.T) {
	const refused, enforce = "error kubelet", "kubelet_enforce_node_allocatable: "
	const metrics = "metrics_server_enabled: true, metrics_server_kubelet_insecure_tls: false"
	judge(t, map[string]sample{
		"both reserved":        {all: enforce + `"pods, kube-reserved,system-reserved", kube_reserved: true, system_reserved: true`},
		"the other reserved":   {all: enforce + "system-reserved, kube_reserved: true", want: refused, says: "system_reserved"},
		"an own cgroup":        {all: enforce + "kube-reserved, kubelet_config_extra_args: {kubeReservedCgroup: /a}"},
		"an unknown word":      {all: enforce + "pod", want: refused},
		"none, and more":       {all: enforce + `"none,pods"`, want: refused},
		"options of no policy": {all: "kubelet_cpu_manager_policy_options: {full-pcpus-only: a}", want: refused},
		"one log file":         {all: "kubelet_logfiles_max_nr: 1", want: refused},
		"self-signed metrics":  {all: metrics, want: "warning kubelet"},
		"signed metrics":       {all: metrics + ", kubelet_rotate_server_certificates: true"},
		"no approver": {all: "kubelet_rotate_server_certificates: true, kubelet_csr_approver_enabled: false",
			want: "warning kubelet"},
	})
}

func TestContainerd(t *testing.T) {
	const chosen, auth = "containerd_default_runtime: ", "containerd_registry_auth: [{registry: a}]"
	const systemd = "kubelet_cgroup_driver: systemd, "
	judge(t, map[string]sample{
		"an added default":       {all: chosen + "nvidia, containerd_additional_runtimes: [{name: nvidia}]"},
		"a default that is none": {all: chosen + "nvidia", want: "error containerd", says: "choose from runc"},
		"a sandbox":              {all: chosen + "runsc, gvisor_enabled: true", want: "warning containerd"},
		"one by another name": {all: chosen + "vm, containerd_additional_runtimes: [{name: vm, type: kata.v2}]",
			want: "warning containerd"},
		"another cgroup driver": {all: systemd + "containerd_additional_runtimes: [{name: nvidia, options: {SystemdCgroup: 'false'}}]",
			want: "warning cgroup-driver", says: "gives the runtime nvidia SystemdCgroup: false"},
		"the same cgroup driver": {all: systemd + "containerd_additional_runtimes: [{name: nvidia, options: {SystemdCgroup: 'true'}}]"},
		"a driver that follows":  {all: systemd + "containerd_additional_runtimes: [{name: nvidia, options: {SystemdCgroup: '{{ follows }}'}}]"},
		"runc on another driver": {all: systemd + "containerd_runc_runtime: {name: runc, options: {SystemdCgroup: false}}", want: "warning cgroup-driver"},
		"a login under 2":        {all: auth, want: "warning containerd"},
		"a login under 1":        {all: auth + ", containerd_version: 1.7.27"},
		"arguments under 1":      {all: "containerd_extra_runtime_args: {a: b}, containerd_version: 1.7.27", want: "warning containerd"},
	})
}

func TestCilium(t *testing.T) {
	const refused, bare = "error cilium", "kube_network_plugin: cilium, "
	const cilium = bare + "kube_owner: root, "
	judge(t, map[string]sample{
		"the default owner":     {all: bare, want: refused, says: "kube_owner"},
		"beside another plugin": {all: "cilium_deploy_additionally: true", want: refused},
		"the binaries' own":     {all: bare + "cni_bin_owner: root"},
		"privileged":            {all: bare + "cilium_extra_values: {securityContext: {privileged: true}}"},
		"no tunnel":             {all: cilium + "cilium_tunnel_mode: disabled", want: refused, says: "routingMode"},
		"overridden":            {all: cilium + "cilium_tunnel_mode: disabled, cilium_extra_values: {tunnelProtocol: vxlan}"},
		"an IPAM mode":          {all: cilium + "cilium_ipam_mode: clusterpool", want: refused},
		"an old word":           {all: cilium + "cilium_kube_proxy_replacement: partial", want: refused},
		"with an old Cilium":    {all: cilium + "cilium_kube_proxy_replacement: partial, cilium_version: 1.15.9"},
		"routes in a tunnel":    {all: cilium + "cilium_auto_direct_node_routes: true", want: refused},
		"native routes":         {all: cilium + "cilium_auto_direct_node_routes: true, cilium_extra_values: {routingMode: native}"},
		"DSR over VXLAN":        {all: cilium + "cilium_loadbalancer_mode: dsr, cilium_kube_proxy_replacement: true", want: refused},
		"a cluster's name":      {all: cilium + "cilium_cluster_name: east.local", want: refused},
		"an ID without a name":  {all: cilium + "cilium_cluster_id: 1", want: refused},
		"announcements alone":   {all: cilium + "cilium_l2announcements: true", want: "warning cilium"},
	})
}

func TestServicesNeedAProxy(t *testing.T) {
	const refused, removed = "error kube-proxy", "kube_proxy_remove: true, "
	judge(t, map[string]sample{
		"Calico":            {all: removed, want: refused, says: "calico_bpf_enabled"},
		"Calico with eBPF":  {all: removed + "calico_bpf_enabled: true"},
		"flannel":           {all: removed + "kube_network_plugin: flannel", want: refused},
		"the user's plugin": {all: removed + "kube_network_plugin: cni"},
		"a skipped phase":   {all: "kubeadm_init_phases_skip: [addon/kube-proxy]", want: refused},
	})
}

func TestBalancersThatAnnounceNothing(t *testing.T) {
	const metalLB = "metallb_enabled: true, kube_proxy_strict_arp: true, "
	judge(t, map[string]sample{
		"no pool":          {all: metalLB, want: "warning metallb", says: "address_pools"},
		"no layer":         {all: metalLB + "metallb_config: {address_pools: {a: {}}}", want: "warning metallb", says: "layer2"},
		"another pool":     {all: metalLB + "metallb_config: {address_pools: {a: {}}, layer2: [b]}", want: "warning metallb"},
		"a pool's name":    {all: metalLB + "metallb_config: {address_pools: {A_1: {}}, layer2: [A_1]}", want: "error metallb"},
		"an idle kube-vip": {all: "kube_vip_enabled: true", want: "warning kube-vip"},
	})
}

func TestSettingsThatAreNotInUse(t *testing.T) {
	const unused = "warning unused-setting"
	judge(t, map[string]sample{
		"docker's registries":     {all: "docker_insecure_registries: a", want: unused, says: "containerd_registries_mirrors"},
		"under docker":            {all: "docker_insecure_registries: a, container_manager: docker", want: "error type"},
		"beside containerd's":     {all: "docker_registry_mirrors: [a], containerd_registries_mirrors: [{prefix: a}]"},
		"another plugin's switch": {all: "cilium_enable_hubble: true", want: unused, says: "only if kube_network_plugin is cilium"},
		"its other settings":      {all: "cilium_mtu: 1400, macvlan_interface: eth1, metallb_port: none"},
		"read on one node":        {all: "youki_enabled: true", own: "n2: {container_manager: crio}"},
	})
}

func TestVersionsWithAV(t *testing.T) {
	judge(t, map[string]sample{
		"one that kubespray prefixes": {all: "calico_cni_version: v3.30.6", want: "error component-version", says: "Write 3.30.6"},
		"one that the planner mends": {all: "calico_cni_version: v3.30.6", change: func(in *files.Input) {
			in.Imposed = vars{"calico_cni_version": "3.30.6"}
		}},
		"a tag as it is":    {all: "nodelocaldns_version: v1.25.0", want: "warning component-version"},
		"one that needs it": {all: "cinder_blockstorage_version: v2"},
		"in a newer release": {all: "kube_version: 1.35.4", want: "error kube-version", says: "KUBESPRAY_VERSION=v2.31.0",
			change: func(in *files.Input) { in.Release = kubespray.Lookup("v2.30.0") }},
		"in no release": {all: "runc_version: 0.9.0", want: "error component-version", says: "No release"},
	})
}
