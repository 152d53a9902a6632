package nodes

import (
	"fmt"
	"slices"
	"time"
)

// A certificate is not valid yet on a machine whose clock is far behind its maker's.
const (
	// Less than this could be the time that an answer takes.
	noticeableSkew = 10 * time.Second
	harmfulSkew    = time.Minute
	// kubeadm dates its certificates back by this much.
	controllersSkew = 5 * time.Minute
)

// clocks blames the machines that disagree with the one closest to the controller.
func (v *verdict) clocks(members []member) {
	members = slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !m.timed })
	if len(members) == 0 {
		return
	}
	const hint = "Synchronise the clocks, with chrony or systemd-timesyncd."
	reference := members[0]
	for _, m := range members {
		if m.skew.Abs() < reference.skew.Abs() {
			reference = m
		}
	}
	for _, m := range members {
		skew, how := m.skew-reference.skew, advisory
		if skew.Abs() > harmfulSkew && !m.may("ntp_force_sync_immediately") {
			how = likely
		}
		if skew.Abs() > noticeableSkew {
			v.add(m, how, "clock", fmt.Sprintf("its clock is %s that of %s", relative(skew), reference.Name), hint)
		}
	}
	if reference.skew.Abs() > controllersSkew {
		v.add(reference, advisory, "clock", fmt.Sprintf("its clock is %s this machine's", relative(reference.skew)), hint)
	}
}

func relative(skew time.Duration) string {
	if skew < 0 {
		return skew.Abs().String() + " behind"
	}
	return skew.String() + " ahead of"
}

func (v *verdict) duplicates(members []member) {
	ids, addresses := map[string]string{}, map[string]string{}
	for _, m := range members {
		if first, taken := ids[m.MachineID()]; taken {
			v.add(m, likely, "machine-id", "it has the machine id of "+first,
				"If it is a clone, empty /etc/machine-id and reboot. If it is the same machine, correct ansible_host.")
		} else if m.MachineID() != "" {
			ids[m.MachineID()] = m.Name
		}
		if first, taken := addresses[m.nodeAddress()]; taken {
			v.add(m, sure, "address", fmt.Sprintf("kubespray would give it %s, as it does %s", m.nodeAddress(), first),
				"Set ip on each host. Without it, kubespray takes the default route's address, which NAT makes the same on all.")
		} else if m.nodeAddress() != "" {
			addresses[m.nodeAddress()] = m.Name
		}
	}
}

// Summary is what `kud check` shows of a machine. Its JSON form is a released interface.
type Summary struct {
	Name string `json:"name"`
	// Address is the one that kubespray will use.
	Address  string `json:"address"`
	OS       string `json:"os"`
	Kernel   string `json:"kernel"`
	CPUs     int    `json:"cpus"`
	MemoryMB int    `json:"memoryMB"`
	FreeMB   int    `json:"freeMB"`
	Joined   bool   `json:"joined"`
}

// Summaries describes the machines that answered.
func (c *Cluster) Summaries(facts map[string]*Facts) []Summary {
	var summaries []Summary
	for _, m := range c.members(facts) {
		if m.Facts != nil {
			s := Summary{Name: m.Name, Address: m.nodeAddress(), OS: m.text("os") + " " + m.text("os-version"), Kernel: m.text("kernel"),
				Joined: m.Joined()}
			s.CPUs, _ = m.number("cpus")
			s.MemoryMB, _ = m.number("memory-mb")
			s.FreeMB, _ = m.number("free-mb")
			summaries = append(summaries, s)
		}
	}
	return summaries
}
