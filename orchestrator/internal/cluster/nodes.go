package cluster

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/driver/workdir"
)

// Nodes reaches a cluster's hosts through Ansible.
type Nodes struct {
	work  workdir.Dir
	hosts *inventory.Inventory

	// mu is for the lock's heartbeat, which runs beside the steps.
	mu     sync.Mutex
	runner ansible.Runner
	// login is nil until LogIn, and logins until they are first needed.
	login  *Login
	logins map[string]ssh.Login
}

// NewNodes returns nodes on which only playbooks that connect to nothing can run.
func NewNodes(runner ansible.Runner, work workdir.Dir, hosts *inventory.Inventory) *Nodes {
	return &Nodes{runner: runner, work: work, hosts: hosts}
}

// Ansible returns the one that all playbooks start from.
func (n *Nodes) Ansible() ansible.Runner {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.runner
}

// UseAnsible replaces it.
func (n *Nodes) UseAnsible(runner ansible.Runner) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.runner = runner
}

// LogIn readies Ansible to connect.
func (n *Nodes) LogIn(login Login) error {
	runner, err := login.configure(n.Ansible(), n.hosts, "")
	runner.Env = slices.Concat(runner.Env, login.environment())
	n.UseAnsible(runner)
	n.login = &login
	return err
}

// Prepare returns the Ansible that would run a playbook.
func (n *Nodes) Prepare(playbook Playbook) (_ *ansible.Runner, err error) {
	runner := n.Ansible()
	if runner.Env = slices.Concat(runner.Env, playbook.Env); playbook.Impatient && n.login != nil {
		runner.Env = append(runner.Env, n.login.arguments(slices.Concat(playbook.SSH, impatience)...))
	}
	if len(playbook.Defaults) > 0 {
		runner, err = runner.WithDefaults(playbook.Defaults)
	}
	for _, overlay := range playbook.Overlays {
		if err == nil {
			runner, err = runner.WithInventory(overlay)
		}
	}
	return &runner, err
}

// Run runs a playbook, through the bastion if there is one.
func (n *Nodes) Run(ctx context.Context, playbook Playbook, out ansible.Reporter) (ansible.Reports, error) {
	if n.login != nil && Bastion(n.hosts) != "" {
		if _, err := n.Logins(ctx, out); err != nil {
			return nil, err
		}
	}
	return n.run(ctx, playbook, out)
}

func (n *Nodes) run(ctx context.Context, playbook Playbook, out ansible.Reporter) (ansible.Reports, error) {
	runner, err := n.Prepare(playbook)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(playbook.Path) {
		playbook.Path = n.work.Path("playbooks", playbook.Path)
	}
	return runner.Run(ctx, playbook.Playbook, out)
}

// Script runs a script, unless it has no hosts.
func (n *Nodes) Script(ctx context.Context, script Script, out ansible.Reporter) (Answers, error) {
	if len(script.Hosts) == 0 {
		return nil, nil
	}
	said, err := ansible.Decode[[]string](n.Run(ctx, script.playbook(), out))
	answers := Answers{}
	for host, lines := range said {
		answers[host] = ansible.ParseAnswer(ansible.ScriptPrefix, lines)
	}
	return answers, err
}

// Logins learns how to log in to the control plane and the bastion, and routes all of Ansible's connections through that bastion.
func (n *Nodes) Logins(ctx context.Context, out ansible.Reporter) (map[string]ssh.Login, error) {
	if n.logins != nil {
		return n.logins, nil
	}
	logins, err := ansible.Decode[ssh.Login](n.run(ctx, Own("logins.yml"), out))
	if err != nil {
		return nil, err
	}
	name := Bastion(n.hosts)
	if n.logins = logins; name == "" {
		return logins, nil
	}
	bastion := logins[name]
	bastion.Key = cmp.Or(bastion.Key, logins[n.hosts.Hosts[0].Name].Key)
	route := ssh.ThroughBastion(bastion, n.login.options())
	for host, login := range logins {
		if host != name && !login.Jumps() {
			login.Args += " " + route
			logins[host] = login
		}
	}
	runner, err := n.login.configure(n.Ansible(), n.hosts, route)
	if err == nil {
		// As with kubespray's own default, ansible_ssh_common_args in the inventory replaces this.
		runner, err = runner.WithDefaults(map[string]any{
			"kud_bastion_route": ansible.Text(route), "kud_bastion": name,
			"ansible_ssh_common_args": "{{ '' if inventory_hostname == kud_bastion else kud_bastion_route }}",
		})
	}
	n.UseAnsible(runner)
	return logins, err
}

func (n *Nodes) behindBastion() bool {
	return Bastion(n.hosts) != "" || n.login.Machines[n.hosts.Hosts[0].Name].Bastion != nil
}

// Bastion returns the first host of the group bastion, or the host of that name.
func Bastion(hosts *inventory.Inventory) string {
	if members := hosts.Groups["bastion"]; len(members) > 0 {
		return members[0]
	}
	if slices.Contains(hosts.Groups["all"], "bastion") {
		return "bastion"
	}
	return ""
}
