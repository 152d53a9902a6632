package files

import (
	"fmt"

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
