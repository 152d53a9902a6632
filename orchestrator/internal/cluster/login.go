package cluster

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/plan"
)

var impatience = []string{"-o", "ConnectTimeout=10", "-o", "ConnectionAttempts=1"}

// Login says how to log in to the nodes, where the inventory does not.
type Login struct {
	Work                                 workdir.Dir
	User, PrivateKey, BecomePasswordFile string
	// KnownHosts is empty when host keys are not checked.
	KnownHosts string
	// Machines are Terraform's. HasOwnArguments reports whether the user's ansible_ssh_common_args replaces kud's for one.
	Machines        map[string]config.Machine
	HasOwnArguments func(inventory.Host) bool
}

func (l Login) options() []string { return ssh.Options(l.KnownHosts) }

// arguments puts the user's first: ssh takes the first value of an option.
func (l Login) arguments(options ...string) string {
	options = slices.Concat(options, []string{"-o", "ControlMaster=auto", "-o", "ControlPersist=5m"}, l.options())
	return "ANSIBLE_SSH_ARGS=" + os.Getenv("ANSIBLE_SSH_ARGS") + " " + shellescape.QuoteCommand(options)
}

func (l Login) environment() []string {
	env := []string{l.arguments(), "ANSIBLE_SSH_CONTROL_PATH_DIR=" + l.Work.Path("ssh"), "ANSIBLE_HOST_KEY_CHECKING=1"}
	for name, value := range map[string]string{
		"ANSIBLE_REMOTE_USER": l.User, "ANSIBLE_PRIVATE_KEY_FILE": l.PrivateKey, "ANSIBLE_BECOME_PASSWORD_FILE": l.BecomePasswordFile,
	} {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// configure gives each of Terraform's hosts its own SSH arguments. route is the way through cluster.yaml's bastion.
func (l Login) configure(runner ansible.Runner, hosts *inventory.Inventory, route string) (ansible.Runner, error) {
	if len(l.Machines) == 0 {
		return runner, nil
	}
	path, pins := l.Work.Path("pinned_hosts"), ""
	pin := func(key string) []string {
		if key == "" || l.KnownHosts == "" {
			return nil
		}
		options, line := ssh.Pin(key, path)
		pins += line
		return options
	}
	byHost := map[string]any{}
	for _, host := range hosts.Hosts {
		machine := l.Machines[host.Name]
		identity, way := ssh.Identity(machine.Certificate, machine.AgentSocket), route
		if b := machine.Bastion; b != nil {
			hop := ssh.Login{Address: b.Address, Port: strconv.Itoa(b.Port), User: b.User, Key: b.Key}
			way = ssh.ThroughBastion(hop, slices.Concat(pin(b.HostKey), identity, l.options()))
		}
		args := strings.TrimSpace(shellescape.QuoteCommand(slices.Concat(pin(machine.HostKey), identity)) + " " + way)
		vars := map[string]any{plan.SSHArguments: ansible.Text(args)}
		if args != "" && !l.HasOwnArguments(host) {
			vars["ansible_ssh_common_args"] = ansible.Text(os.Getenv("ANSIBLE_SSH_COMMON_ARGS") + " " + args)
		}
		byHost[host.Name] = vars
	}
	if err := os.WriteFile(path, []byte(pins), 0o600); err != nil {
		return runner, err
	}
	// The user's own arguments name the variable for every host, the bastion too.
	return runner.WithInventory(map[string]any{"all": map[string]any{"hosts": byHost, "vars": map[string]any{plan.SSHArguments: ""}}})
}
