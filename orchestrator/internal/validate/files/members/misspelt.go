package members

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/files/rule"
)

// mostSlips bounds the search: more hosts without an address than this are found by DNS.
const mostSlips = 20

// CheckMisspeltHosts finds a name that Ansible takes for one more host, with no address.
func CheckMisspeltHosts(c *rule.Cluster) {
	bare := c.Within(func(h *rule.Host) bool { return !rule.Addressed(h.Host) && h.Name != "localhost" && h.OverSSH() })
	var idle, members []string
	for _, other := range c.Outline.Others {
		if rule.Addressed(other) && !hasOtherJob(c, other.Name) {
			idle = append(idle, other.Name)
		}
	}
	for _, h := range c.Within(func(h *rule.Host) bool { return rule.Addressed(h.Host) }) {
		members = append(members, h.Name)
	}
	if len(bare) > mostSlips || len(bare) > len(idle)+len(members) {
		return
	}
	for _, h := range bare {
		if _, ok := hostvars.Of(h.Name).Address(); ok {
			continue
		}
		const hint = "Did you mean %s? If %s is a host of its own, give it an ansible_host."
		slips := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return !isSlip(h.Name, name) })
		if twin := finding.Nearest(h.Name, idle); twin != "" {
			// A spare with another number proves nothing, and neither does a host that has a group of its own.
			g := rule.Doubtful
			if rule.Digits(twin) == rule.Digits(h.Name) && slices.Contains(c.Inventory.Groups["ungrouped"], twin) {
				g = rule.Broken
			}
			h.Report(g, "", fmt.Sprintf("the host %s has a role but no address, while %s has an address but no role", h.Name, twin),
				fmt.Sprintf(hint, twin, h.Name))
		} else if twin := finding.Nearest(h.Name, slips); twin != "" {
			// One letter more or less may well be a scheme, as in kube1 and kubew1.
			g := rule.Doubtful
			if letters(twin) == letters(h.Name) {
				g = rule.Broken
			}
			h.Report(g, "", fmt.Sprintf("the host %s has no address, and nearly the name of %s", h.Name, twin),
				fmt.Sprintf(hint, twin, h.Name))
		} else if len(bare) == 1 && len(members) > 1 {
			h.Report(rule.Doubtful, "", fmt.Sprintf("%s is the only host without an address", h.Name),
				"Give it an ansible_host, unless its name resolves.")
		}
	}
}

// isSlip tells a slip of the finger from a naming scheme, in which another digit
// or letter means another host.
func isSlip(name, other string) bool {
	if rule.Digits(name) != rule.Digits(other) {
		return false
	}
	a, b := letters(name), letters(other)
	return a == b || (rule.Digits(name) != "" && len(a) != len(b) && finding.Nearest(name, []string{other}) != "" && oneLetterApart(a, b))
}

// letters returns those of a name, sorted.
func letters(name string) string {
	kept := slices.DeleteFunc([]rune(strings.ToLower(name)), func(r rune) bool { return !unicode.IsLetter(r) })
	slices.Sort(kept)
	return string(kept)
}

func oneLetterApart(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	for i := range b {
		if b[:i]+b[i+1:] == a {
			return true
		}
	}
	return false
}

func hasOtherJob(c *rule.Cluster, name string) bool {
	return name == "bastion" || name == "localhost" ||
		slices.Contains(c.Inventory.Groups["bastion"], name) || slices.Contains(c.Inventory.Groups["calico_rr"], name)
}

// CheckIdleHosts finds the hosts that are in no group.
func CheckIdleHosts(c *rule.Cluster) {
	idle := slices.DeleteFunc(slices.Clone(c.Inventory.Groups["ungrouped"]), func(name string) bool {
		return hasOtherJob(c, name) || strings.Contains(name, "=") // a misplaced variable, perhaps a secret
	})
	if len(idle) > 0 {
		c.Faults.AddWhole(finding.Finding{
			Check: c.Check, Severity: finding.Warning, Host: idle[0],
			Message: "the cluster is built without the hosts that are in no group: " + rule.Some(idle),
			Hint:    "Put each in kube_control_plane, etcd or kube_node, or remove it.",
		})
	}
}
