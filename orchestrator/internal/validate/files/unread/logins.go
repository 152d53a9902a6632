package unread

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/files/rule"
)

// loginSettings follow rule.AnsiblePrefix. Ansible takes any other ending in silence, and logs in with its defaults.
var loginSettings = strings.Fields(`host port user password connection private_key_file python_interpreter
	ssh_host ssh_port ssh_user ssh_pass ssh_password ssh_private_key_file ssh_args ssh_common_args ssh_extra_args
	scp_extra_args sftp_extra_args become become_user become_pass become_password become_method become_exe become_flags
	su_user su_pass sudo_user sudo_pass sudo_password`)

// CheckLoginNames finds a misspelling of one of Ansible's connection variables.
func CheckLoginNames(c *rule.Cluster) {
	for _, v := range c.Written {
		setting, ofAnsible := strings.CutPrefix(v.Name, rule.AnsiblePrefix)
		if !ofAnsible || slices.Contains(loginSettings, setting) || c.Facts.Reads(v.Name) || c.Templated[v.Name] {
			continue
		}
		if meant := finding.Nearest(setting, loginSettings); meant != "" {
			c.ReportVariable(rule.Doubtful, v, "Ansible does not read "+v.Name, fmt.Sprintf("Did you mean %s?", rule.AnsiblePrefix+meant))
		}
	}
}
