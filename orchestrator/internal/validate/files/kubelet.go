package files

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

func checkCgroupDrivers(h *rule.Host) {
	const kubelet = "kubelet_cgroup_driver"
	driver := h.Get(kubelet)
	if h.Imposed[kubelet] == nil {
		h.RequireOneOf(rule.Fatal, kubelet, "systemd", "cgroupfs")
	}
	var variable, other string
	switch runtime := h.Get("container_manager"); {
	case runtime.Is("containerd"):
		if variable = "containerd_use_systemd_cgroup"; h.Get(variable).On() {
			other = "systemd"
		} else if h.Get(variable).Off() {
			other = "cgroupfs"
		}
		checkHandlersDrivers(h, driver)
	case runtime.Is("docker", "crio"):
		variable = map[string]string{"docker": "docker_cgroup_driver", "crio": "crio_cgroup_manager"}[runtime.String()]
		other, _ = h.Get(variable).Text()
	}
	if other != "" && driver.Is("systemd", "cgroupfs") && driver.IsNot(other) {
		h.Report(rule.Doubtful, h.Blame(kubelet, variable),
			fmt.Sprintf("%s is %s, but %s gives the runtime %s", kubelet, driver, variable, other),
			"Remove "+kubelet+": the kubelet then follows the runtime. With two drivers, containers may not start.")
	}
}

// checkHandlersDrivers is for the runtimes that the user spells out, which containerd_use_systemd_cgroup does not reach.
func checkHandlersDrivers(h *rule.Host, kubelet hostvars.Value) {
	if !kubelet.Is("systemd", "cgroupfs") {
		return
	}
	systemd, whose := kubelet.Is("systemd"), "the kubelet"
	differs := func(variable string, runtime hostvars.Value) bool {
		own, known := hostvars.Truth(runtime.Field("options").Field("SystemdCgroup").Raw)
		if known && own != systemd {
			h.Report(rule.Doubtful, variable,
				fmt.Sprintf("%s gives the runtime %s SystemdCgroup: %t, but %s is given the other cgroup driver", variable, runtime.Field("name"), own, whose),
				`Write SystemdCgroup: "{{ containerd_use_systemd_cgroup | ternary('true', 'false') }}". With two drivers, containers may not start.`)
		}
		return known && own != systemd
	}
	// With containerd 2, the kubelet takes runc's driver in place of its own.
	if differs("containerd_runc_runtime", h.Own("containerd_runc_runtime")) {
		systemd, whose = !systemd, "runc"
	}
	for _, runtime := range h.Get("containerd_additional_runtimes").Items() {
		differs("containerd_additional_runtimes", runtime)
	}
}

const kubeletSettings = "kubelet_config_extra_args"

var allocatableKinds = []string{
	"pods", "kube-reserved", "system-reserved", "kube-reserved-compressible", "system-reserved-compressible", "none",
}

func checkNodeAllocatable(h *rule.Host) {
	const name = "kubelet_enforce_node_allocatable"
	text, _ := h.Own(name).Text()
	// kubespray's word for "not set" is a pair of quotes.
	if text == `""` || rule.MayHave(h.Get(kubeletSettings), "enforceNodeAllocatable") {
		return
	}
	kinds := rule.Split(strings.NewReplacer(`"`, "", "'", "").Replace(text))
	h.RequireAllOf(rule.Unworkable, name, kinds, allocatableKinds)
	if len(kinds) > 1 && slices.Contains(kinds, "none") {
		h.Report(rule.Unworkable, name, name+" holds none beside other words", "Keep none alone, or remove it.")
	}
	for _, owner := range []string{"kube", "system"} {
		enforced := slices.Contains(kinds, owner+"-reserved") || slices.Contains(kinds, owner+"-reserved-compressible")
		flag := owner + "_reserved"
		if enforced && (h.Get(flag).Off() || isFalse(h.Get(flag))) && !rule.MayHave(h.Get(kubeletSettings), owner+"ReservedCgroup") &&
			!strings.Contains(fmt.Sprint(h.Own("kubelet_custom_flags").Raw), owner+"-reserved-cgroup") {
			h.Report(rule.Unworkable, name,
				fmt.Sprintf("%s holds %s-reserved, but without %s the kubelet has no cgroup for it, and does not start",
					name, owner, flag),
				"Set "+flag+" to true, or take the word out.")
		}
	}
}

func checkKubeletSettings(h *rule.Host) {
	const options, files = "kubelet_cpu_manager_policy_options", "kubelet_logfiles_max_nr"
	kept, counted := h.Own(files).Number()
	policy := h.Get("kubelet_cpu_manager_policy")
	h.ReportCases(
		rule.If(h.Own(options).Filled() && (policy.Off() || policy.Is("none")) &&
			!rule.MayHave(h.Get(kubeletSettings), "cpuManagerPolicy"),
			rule.Unworkable, options, options+" is set, and the kubelet takes options only for the policy static",
			"Set kubelet_cpu_manager_policy to static, or remove the options."),
		rule.If(counted && kept < 2, rule.Unworkable, files, files+" is below 2, and the kubelet does not start like this", "Raise it."),
	)
}

// checkServingCertificates is about the certificates with which the kubelets answer exec, logs and metrics.
func checkServingCertificates(h *rule.Host) {
	const rotate, approver = "kubelet_rotate_server_certificates", "kubelet_csr_approver_enabled"
	const insecure = "metrics_server_kubelet_insecure_tls"
	selfSigned := h.Get(rotate).Off() && !rule.MayHave(h.Get(kubeletSettings), "serverTLSBootstrap") &&
		!rule.MayHave(h.Get(kubeletSettings), "tlsCertFile")
	h.ReportCases(
		rule.If(h.Get("metrics_server_enabled").On() && h.Get(insecure).Off() && selfSigned, rule.Doubtful, insecure,
			insecure+" is off, but the kubelets serve self-signed certificates, which metrics-server then refuses",
			"Set "+rotate+" to true, or remove "+insecure+"."),
		rule.If(h.Get(rotate).On() && h.Own(approver).Defined && h.Own(approver).Off(), rule.Doubtful, approver,
			rotate+" is set without "+approver+", so exec, logs and kud's health check fail until the kubelets' requests are approved",
			"Remove "+approver+", or approve them with `kubectl certificate approve`."),
	)
}
