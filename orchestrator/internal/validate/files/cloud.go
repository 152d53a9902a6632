package files

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

func cloudIs(h *rule.Host, name string) bool {
	return h.Get("cloud_provider").Is("external") && h.Get("external_cloud_provider").Is(name)
}

func checkCloudNames(h *rule.Host) {
	provider := h.Get("cloud_provider")
	if provider.Filled() && provider.IsNot("external") {
		h.Report(rule.Ignorable, "cloud_provider",
			fmt.Sprintf("cloud_provider cannot be %s: Kubernetes has no built-in providers any more", provider),
			"Set it to external and name the cloud in external_cloud_provider, or remove it.")
	}
	if provider.Is("external") {
		h.RequireOneOf(rule.Ignorable, "external_cloud_provider", "hcloud", "huaweicloud", "oci", "openstack", "vsphere", "manual")
	}
}

func checkCloudEffects(h *rule.Host) {
	if provider := h.Get("cloud_provider"); !provider.Is("external") {
		if cloud := h.Own("external_cloud_provider"); provider.Off() && cloud.Filled() {
			h.Report(rule.Doubtful, "external_cloud_provider", "external_cloud_provider has no effect without cloud_provider",
				"Set cloud_provider to external.")
		}
		return
	}
	hint := "If the controller needs DNS, let CoreDNS tolerate node.cloudprovider.kubernetes.io/uninitialized in dns_extra_tolerations."
	if cloudIs(h, "openstack") {
		const policy = "external_openstack_cloud_controller_dns_policy"
		if !h.Get(policy).Is("ClusterFirst", "ClusterFirstWithHostNet") {
			return
		}
		hint = "Set " + policy + " to Default."
	}
	if h.Get("dns_extra_tolerations").Off() {
		h.Report(rule.Doubtful, "cloud_provider",
			"with cloud_provider external, CoreDNS stays Pending until a cloud controller has initialised the nodes", hint)
	}
}

// checkCredentials names what is missing, and never a value. A default that
// reads the environment is a template, and so counts as given.
func checkCredentials(h *rule.Host) {
	require := func(user, prefix, names string) {
		var missing []string
		for _, name := range strings.Fields(names) {
			// Alternatives stand apart by a bar.
			options := strings.Split(prefix+strings.ReplaceAll(name, "|", "|"+prefix), "|")
			if !slices.ContainsFunc(options, func(option string) bool { return !h.Get(option).Off() }) {
				missing = append(missing, strings.Join(options, " or "))
			}
		}
		if len(missing) > 0 {
			h.Report(rule.Asserted, user, fmt.Sprintf("%s needs a value for %s", user, strings.Join(missing, ", ")),
				"Set each in group_vars/all, and secrets in the vault.")
		}
	}
	openStack := func(user, prefix string) {
		require(user, prefix, "auth_url region username|application_credential_name")
		if application := h.Get(prefix + "application_credential_name"); application.Filled() {
			require(user, prefix, "application_credential_id application_credential_secret")
		} else if application.Off() {
			require(user, prefix, "password|application_credential_secret tenant_id|tenant_name domain_id|domain_name")
		}
	}
	const cloud, vSphere = "external_cloud_provider", "vcenter_ip vcenter_port insecure user password datacenter"
	switch {
	case cloudIs(h, "openstack"):
		openStack(cloud, "external_openstack_")
	case cloudIs(h, "vsphere"):
		require(cloud, "external_vsphere_", vSphere)
	case cloudIs(h, "huaweicloud"):
		require(cloud, "external_huaweicloud_", "auth_url access_key secret_key region project_id")
	case cloudIs(h, "oci"):
		if h.Get("external_oracle_auth_use_instance_principals").Off() {
			require(cloud, "external_oracle_auth_", "key region tenancy user fingerprint")
		}
		require(cloud, "external_oracle_", "compartment vcn load_balancer_subnet1 load_balancer_subnet2")
		h.RequireOneOf(rule.Asserted, "external_oracle_load_balancer_security_list_management_mode", "All", "Frontend", "None")
	}
	if h.Get("cinder_csi_enabled").On() {
		openStack("cinder_csi_enabled", "cinder_")
	}
	for _, driver := range [][3]string{
		{"vsphere_csi_enabled", "external_vsphere_", vSphere + " kubernetes_cluster_id"},
		{"gcp_pd_csi_enabled", "gcp_pd_csi_", "sa_cred_file"},
		{"upcloud_csi_enabled", "upcloud_", "username password"},
		{"azure_csi_enabled", "azure_csi_", "tenant_id subscription_id aad_client_id aad_client_secret resource_group location " +
			"subnet_name security_group_name vnet_name vnet_resource_group"},
	} {
		if h.Get(driver[0]).On() {
			require(driver[0], driver[1], driver[2])
		}
	}
	const metadata = "azure_csi_use_instance_metadata"
	if v := h.Get(metadata); h.Get("azure_csi_enabled").On() && v.Known() && v.Kind() != hostvars.Boolean {
		h.Report(rule.Asserted, metadata, fmt.Sprintf("%s is %s, and must be a boolean", metadata, v.Kind()), booleanHint(metadata))
	}
}
