package files

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"kud/orchestrator/internal/validate/files/rule"
)

// format is a way of writing that Kubernetes insists on, and that kubespray passes on unchecked.
type format struct {
	what, hint string
	fits       func(string) bool
	scope      rule.Scope
	variables  []string
}

func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil
}

const (
	durationHint = "Write a number with its unit, such as 90s, 5m or 8760h. There is no unit for days."
	quantityHint = "Write a number with a suffix that Kubernetes knows, such as 100m, 512Mi or 2Gi."
)

var (
	quantity      = regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$`)
	wholeNumber   = regexp.MustCompile(`^\d+$`)
	policyVersion = regexp.MustCompile(`^(latest|v1\.\d+)$`)
)

var formats = []format{
	{"duration", durationHint, isDuration, rule.ControlPlanes, strings.Fields(`kube_apiserver_request_timeout event_ttl_duration
		kube_apiserver_etcd_compaction_interval kube_controller_node_monitor_grace_period kube_controller_node_monitor_period
		kube_controller_manager_leader_elect_lease_duration kube_controller_manager_leader_elect_renew_deadline
		kube_scheduler_leader_elect_lease_duration kube_scheduler_leader_elect_renew_deadline audit_webhook_batch_max_wait
		kube_cert_validity_period kube_ca_cert_validity_period kube_proxy_sync_period kube_proxy_min_sync_period`)},
	{"duration", durationHint, isDuration, rule.Nodes, strings.Fields(`kubelet_status_update_frequency kubelet_shutdown_grace_period
		kubelet_shutdown_grace_period_critical_pods kubelet_streaming_connection_idle_timeout`)},
	{"quantity", quantityHint, quantity.MatchString, rule.Nodes, strings.Fields(`kubelet_logfiles_max_size
		kube_cpu_reserved kube_memory_reserved kube_ephemeral_storage_reserved kube_pid_reserved
		system_cpu_reserved system_memory_reserved system_ephemeral_storage_reserved system_pid_reserved`)},
	{"whole number", "Write the number alone, with no unit.", wholeNumber.MatchString, rule.EveryHost,
		strings.Fields(`etcd_quota_backend_bytes etcd_max_request_bytes etcd_snapshot_count etcd_heartbeat_interval etcd_election_timeout`)},
	{"version of a policy", "Write latest, or a minor version such as v1.34.", policyVersion.MatchString, rule.ControlPlanes,
		strings.Fields(`kube_pod_security_default_enforce_version kube_pod_security_default_audit_version
			kube_pod_security_default_warn_version`)},
	{"name of a namespace or a service", rule.DNSLabelHint, rule.IsDNSLabel, rule.FirstControlPlane, strings.Fields(`coredns_svc_name
		alb_ingress_controller_namespace argocd_namespace cert_manager_namespace cert_manager_leader_election_namespace
		custom_cni_chart_namespace ingress_nginx_namespace kubelet_csr_approver_namespace local_path_provisioner_namespace
		local_volume_provisioner_namespace metallb_namespace node_feature_discovery_namespace registry_namespace
		scheduler_plugins_namespace vsphere_csi_namespace`)},
	{"name that Kubernetes takes", rule.DNSNameHint, rule.DNSName.MatchString, rule.FirstControlPlane, strings.Fields(`
		local_path_provisioner_storage_class registry_storage_class kube_vip_leasename kube_vip_svc_leasename`)},
}

func checkFormats(h *rule.Host) {
	for _, f := range formats {
		for _, name := range f.variables {
			v := h.Own(name)
			if text, scalar := v.Text(); scalar && !v.Off() && f.scope(h) && !f.fits(text) && h.Reads(name) {
				h.Report(rule.Unworkable, name, fmt.Sprintf("%s is %s, which is no %s", name, v, f.what), f.hint)
			}
		}
	}
	if rule.ControlPlanes(h) {
		checkVolumeNames(h)
	}
}

func checkVolumeNames(h *rule.Host) {
	for _, list := range []string{"apiserver_extra_volumes", "controller_manager_extra_volumes", "scheduler_extra_volumes"} {
		for _, volume := range h.Own(list).Items() {
			if name := volume.Field("name"); name.Filled() && !rule.IsDNSLabel(name.String()) {
				h.Report(rule.Unworkable, list, fmt.Sprintf("%s holds %s, which is no name of a volume", list, name), rule.DNSLabelHint)
			}
		}
	}
}

// orderedDurations are pairs of which the first must be the shorter. With equal, they may be the same.
var orderedDurations = []struct {
	short, long string
	equal       bool
	scope       rule.Scope
}{
	{"kubelet_shutdown_grace_period_critical_pods", "kubelet_shutdown_grace_period", true, rule.Nodes},
	{"kube_controller_manager_leader_elect_renew_deadline", "kube_controller_manager_leader_elect_lease_duration",
		false, rule.ControlPlanes},
	{"kube_scheduler_leader_elect_renew_deadline", "kube_scheduler_leader_elect_lease_duration", false, rule.ControlPlanes},
}

func checkDurationOrder(h *rule.Host) {
	for _, pair := range orderedDurations {
		short, shortErr := time.ParseDuration(h.Get(pair.short).String())
		long, longErr := time.ParseDuration(h.Get(pair.long).String())
		if shortErr == nil && longErr == nil && pair.scope(h) && (short > long || (short == long && !pair.equal)) {
			h.Report(rule.Unworkable, h.Blame(pair.short, pair.long),
				fmt.Sprintf("%s, %s, does not fit into %s, %s", pair.short, h.Get(pair.short), pair.long, h.Get(pair.long)),
				"Shorten the first, or lengthen the second: the component does not start like this.")
		}
	}
}
