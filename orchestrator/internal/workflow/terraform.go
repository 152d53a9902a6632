package workflow

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/plan"
)

// placeOfHosts stands in for the inventory's path when no inventory lists the
// hosts. The variables in its folder apply.
func (s *session) placeOfHosts() string {
	source := s.Config.Terraform.Source
	switch info, err := os.Stat(source); {
	case s.Config.File.BaseDir != "":
		return filepath.Join(s.Config.File.BaseDir, filepath.Base(s.Config.File.Path))
	case s.Config.File.Path != "":
		return s.Config.File.Path
	case source == config.StandardInput:
		return s.input.Folder.Record()
	case err == nil && info.IsDir():
		return source + "/"
	default:
		return source
	}
}

// useMachineLogins gives each of Terraform's hosts its own SSH arguments. route is the way through cluster.yaml's bastion.
func (s *session) useMachineLogins(route string) (err error) {
	if len(s.Config.Terraform.Machines) == 0 {
		return nil
	}
	path, pins := s.workPath("pinned_hosts"), ""
	pin := func(key string) []string {
		if key == "" || s.Config.Waived("host-keys") {
			return nil
		}
		options, line := ssh.Pin(key, path)
		pins += line
		return options
	}
	hosts := map[string]any{}
	for _, host := range s.input.Inventory.Hosts {
		machine := s.Config.Terraform.Machines[host.Name]
		identity, way := ssh.Identity(machine.Certificate, machine.AgentSocket), route
		if b := machine.Bastion; b != nil {
			way = ssh.ThroughBastion(ssh.Login{Address: b.Address, Port: strconv.Itoa(b.Port), User: b.User, Key: b.Key}, slices.Concat(pin(b.HostKey), identity, s.sshOptions()))
		}
		args := strings.TrimSpace(shellescape.QuoteCommand(slices.Concat(pin(machine.HostKey), identity)) + " " + way)
		vars := map[string]any{plan.SSHArguments: ansible.Text(args)}
		if _, own := s.input.OwnSSHArguments(host); !own && args != "" {
			vars["ansible_ssh_common_args"] = ansible.Text(os.Getenv("ANSIBLE_SSH_COMMON_ARGS") + " " + args)
		}
		hosts[host.Name] = vars
	}
	if err := os.WriteFile(path, []byte(pins), 0o600); err != nil {
		return err
	}
	// The user's own arguments name the variable for every host, the bastion too.
	others := map[string]any{plan.SSHArguments: ""}
	s.ansible, err = withInventory(s.ansible, map[string]any{"all": map[string]any{"hosts": hosts, "vars": others}})
	return err
}

func (s *session) behindBastion() bool {
	return s.bastion() != "" || s.Config.Terraform.Machines[s.input.Inventory.Hosts[0].Name].Bastion != nil
}
