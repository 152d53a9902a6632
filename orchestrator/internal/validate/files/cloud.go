package files

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
)

func (h *host) cloudIs(name string) bool {
	return h.get("cloud_provider").Is("external") && h.get("external_cloud_provider").Is(name)
}

func checkCloudNames(h *host) {
	provider := h.get("cloud_provider")
	if provider.Filled() && provider.IsNot("external") {
		h.report(ignorable, "cloud_provider",
			fmt.Sprintf("cloud_provider cannot be %s: Kubernetes has no built-in providers any more", provider),
			"Set it to external and name the cloud in external_cloud_provider, or remove it.")
	}
	if provider.Is("external") {
		h.requireOneOf(ignorable, "external_cloud_provider", "hcloud", "huaweicloud", "oci", "openstack", "vsphere", "manual")
	}
}

func checkCloudEffects(h *host) {
	if provider := h.get("cloud_provider"); !provider.Is("external") {
		if cloud := h.own("external_cloud_provider"); provider.Off() && cloud.Filled() {
			h.report(doubtful, "external_cloud_provider", "external_cloud_provider has no effect without cloud_provider",
				"Set cloud_provider to external.")
		}
		return
	}
	hint := "If the controller needs DNS, let CoreDNS tolerate node.cloudprovider.kubernetes.io/uninitialized in dns_extra_tolerations."
	if h.cloudIs("openstack") {
		const policy = "external_openstack_cloud_controller_dns_policy"
		if !h.get(policy).Is("ClusterFirst", "ClusterFirstWithHostNet") {
			return
		}
		hint = "Set " + policy + " to Default."
	}
	if h.get("dns_extra_tolerations").Off() {
		h.report(doubtful, "cloud_provider",
			"with cloud_provider external, CoreDNS stays Pending until a cloud controller has initialised the nodes", hint)
	}
}

// checkCredentials names what is missing, and never a value. A default that
// reads the environment is a template, and so counts as given.
func checkCredentials(h *host) {
	require := func(user, prefix, names string) {
		var missing []string
		for _, name := range strings.Fields(names) {
			// Alternatives stand apart by a bar.
			options := strings.Split(prefix+strings.ReplaceAll(name, "|", "|"+prefix), "|")
			if !slices.ContainsFunc(options, func(option string) bool { return !h.get(option).Off() }) {
				missing = append(missing, strings.Join(options, " or "))
			}
		}
		if len(missing) > 0 {
			h.report(asserted, user, fmt.Sprintf("%s needs a value for %s", user, strings.Join(missing, ", ")),
				"Set each in group_vars/all, and secrets in the vault.")
		}
	}
	openStack := func(user, prefix string) {
		require(user, prefix, "auth_url region username|application_credential_name")
		if application := h.get(prefix + "application_credential_name"); application.Filled() {
			require(user, prefix, "application_credential_id application_credential_secret")
		} else if application.Off() {
			require(user, prefix, "password|application_credential_secret tenant_id|tenant_name domain_id|domain_name")
		}
	}
	const cloud, vSphere = "external_cloud_provider", "vcenter_ip vcenter_port insecure user password datacenter"
	switch {
	case h.cloudIs("openstack"):
		openStack(cloud, "external_openstack_")
	case h.cloudIs("vsphere"):
		require(cloud, "external_vsphere_", vSphere)
	case h.cloudIs("huaweicloud"):
		require(cloud, "external_huaweicloud_", "auth_url access_key secret_key region project_id")
	case h.cloudIs("oci"):
		if h.get("external_oracle_auth_use_instance_principals").Off() {
			require(cloud, "external_oracle_auth_", "key region tenancy user fingerprint")
		}
		require(cloud, "external_oracle_", "compartment vcn load_balancer_subnet1 load_balancer_subnet2")
		h.requireOneOf(asserted, "external_oracle_load_balancer_security_list_management_mode", "All", "Frontend", "None")
	}
	if h.get("cinder_csi_enabled").On() {
		openStack("cinder_csi_enabled", "cinder_")
	}
	for _, driver := range [][3]string{
		{"vsphere_csi_enabled", "external_vsphere_", vSphere + " kubernetes_cluster_id"},
		{"gcp_pd_csi_enabled", "gcp_pd_csi_", "sa_cred_file"},
		{"upcloud_csi_enabled", "upcloud_", "username password"},
		{"azure_csi_enabled", "azure_csi_", "tenant_id subscription_id aad_client_id aad_client_secret resource_group location " +
			"subnet_name security_group_name vnet_name vnet_resource_group"},
	} {
		if h.get(driver[0]).On() {
			require(driver[0], driver[1], driver[2])
		}
	}
	const metadata = "azure_csi_use_instance_metadata"
	if v := h.get(metadata); h.get("azure_csi_enabled").On() && v.Known() && v.Kind() != hostvars.Boolean {
		h.report(asserted, metadata, fmt.Sprintf("%s is %s, and must be a boolean", metadata, v.Kind()), booleanHint(metadata))
	}
}
