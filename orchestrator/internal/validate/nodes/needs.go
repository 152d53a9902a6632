package nodes

import (
	"cmp"
	"fmt"
	"strings"

	"kud/inventory"
)

// Need is something that an addon wants of the workers.
type Need struct {
	By, Path string
	CPUs     int
	Required bool
	Hint     string
}

func (v *verdict) needs(m member) {
	for _, need := range m.cluster.Needs {
		var lack string
		if cpus, known := m.number("cpus"); known && cpus < need.CPUs {
			lack = fmt.Sprintf("%d CPUs", need.CPUs)
		} else if need.Path != "" && !m.Has(need.Path) {
			lack = need.Path
		}
		how := advisory
		if need.Required {
			how = sure
		}
		if lack != "" && m.is(inventory.Worker) {
			v.add(m, how, "addon-host", fmt.Sprintf("the addon %s needs %s", need.By, lack),
				cmp.Or(need.Hint, "Provide that, or leave the addon out."))
		}
	}
}

// cpuPolicy exists because a kubelet does not start under another policy than that of its checkpoint.
func (v *verdict) cpuPolicy(m member) {
	const variable = "kubelet_cpu_manager_policy"
	has, wanted := m.text("cpu-policy"), m.setting(variable, "none")
	extra := fmt.Sprint(m.value("kubelet_config_extra_args"))
	if has != "" && m.Joined() && known(wanted) && has != wanted && known(extra) && !strings.Contains(extra, "cpuManagerPolicy:") {
		v.add(m, sure, "cpu-policy", fmt.Sprintf("the kubelet's CPU policy is %s, and with %s it would not start again", has, wanted),
			fmt.Sprintf("Set %s to %s. To change it, first drain the node, stop its kubelet and delete "+
				"/var/lib/kubelet/cpu_manager_state.", variable, has))
	}
}
