package files

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

const ansiblePrefix = "ansible_"

// loginSettings follow ansiblePrefix. Ansible takes any other ending in silence, and logs in with its defaults.
var loginSettings = strings.Fields(`host port user password connection private_key_file python_interpreter
	ssh_host ssh_port ssh_user ssh_pass ssh_password ssh_private_key_file ssh_args ssh_common_args ssh_extra_args
	scp_extra_args sftp_extra_args become become_user become_pass become_password become_method become_exe become_flags
	su_user su_pass sudo_user sudo_pass sudo_password`)

func checkLoginNames(c *cluster) {
	for _, v := range c.written {
		setting, ofAnsible := strings.CutPrefix(v.name, ansiblePrefix)
		if !ofAnsible || slices.Contains(loginSettings, setting) || c.facts.Reads(v.name) || c.templated[v.name] {
			continue
		}
		if meant := finding.Nearest(setting, loginSettings); meant != "" {
			c.reportVariable(doubtful, v, "Ansible does not read "+v.name, fmt.Sprintf("Did you mean %s?", ansiblePrefix+meant))
		}
	}
}
