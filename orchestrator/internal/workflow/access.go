package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"kud/orchestrator/internal/bom"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
)

// prepare readies Ansible to reach the nodes.
func (s *session) prepare(ctx context.Context) error {
	if err := s.useToolchain(ctx); err != nil {
		return err
	}
	if err := s.useLogin(); err != nil {
		return err
	}
	if err := s.lock(); err != nil {
		return err
	}
	log, err := s.input.Folder.OpenLog(eventLog)
	if err != nil {
		return err
	}
	s.onClose(func() { _ = log.Close() })
	s.Events.Attach(event.JSON(log))
	return nil
}

func (s *session) useToolchain(ctx context.Context) error {
	if !s.input.Goal.NeedsKubespray() || s.isForeign() {
		return nil
	}
	err := s.ensureToolchain(ctx)
	s.ansible.Bin, s.ansible.Config = s.tools.AnsibleBin, filepath.Join(s.tools.Kubespray, "ansible.cfg")
	return err
}

func (s *session) useVault() error {
	access := s.Config.Access
	file, err := s.passwordFile(access.VaultPassword, access.VaultPasswordFile, "--vault-password-file")
	if file != "" {
		s.ansible.VaultArgs = []string{"--vault-password-file", file}
	}
	for _, id := range access.VaultIDs {
		s.ansible.VaultArgs = append(s.ansible.VaultArgs, "--vault-id="+id)
	}
	return err
}

// passwordFile returns a file for Ansible to read a password from. A pipe, as
// from <(…), can be read only once, so kud takes a copy; a script stays one.
func (s *session) passwordFile(password, path, flag string) (string, error) {
	if password == "" && path != "" {
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path, nil
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return "", finding.Refuse("password-file", fmt.Sprintf("%s: %v", flag, err), "Give a file that holds the password.")
		}
		password = strings.TrimSpace(bom.Trim(string(content)))
	}
	if password == "" {
		return "", nil
	}
	s.Secrets.Add(password)
	return s.ansible.WriteFile("password-*", []byte(password))
}

func (s *session) useLogin() error {
	access := s.Config.Access
	become, err := s.passwordFile(access.BecomePassword, access.BecomePasswordFile, "--become-password-file")
	if err != nil {
		return err
	}
	// A command that only looks honours the keys on record, and adds none.
	if known, err := os.ReadFile(s.input.Folder.KnownHosts()); err == nil && s.readOnly {
		if err := os.WriteFile(s.workPath("known_hosts"), known, 0o600); err != nil {
			return err
		}
	}
	s.ansible.Env = append(s.ansible.Env,
		s.sshArguments(),
		"ANSIBLE_SSH_CONTROL_PATH_DIR="+s.workPath("ssh"),
		"ANSIBLE_HOST_KEY_CHECKING=1")
	for name, value := range map[string]string{
		"ANSIBLE_REMOTE_USER": access.User, "ANSIBLE_PRIVATE_KEY_FILE": access.PrivateKey, "ANSIBLE_BECOME_PASSWORD_FILE": become,
	} {
		if value != "" {
			s.ansible.Env = append(s.ansible.Env, name+"="+value)
		}
	}
	return s.useMachineLogins("")
}

// sshArguments puts the user's first: ssh takes the first value of an option.
func (s *session) sshArguments(options ...string) string {
	options = slices.Concat(options, []string{"-o", "ControlMaster=auto", "-o", "ControlPersist=5m"}, s.sshOptions())
	return "ANSIBLE_SSH_ARGS=" + os.Getenv("ANSIBLE_SSH_ARGS") + " " + shellescape.QuoteCommand(options)
}

func (s *session) sshOptions() []string {
	if s.Config.Waived("host-keys") {
		return ssh.Options("")
	}
	if s.readOnly {
		return ssh.Options(s.workPath("known_hosts"))
	}
	return ssh.Options(s.input.Folder.KnownHosts())
}

// resolveLogins learns how to log in to the control plane and the bastion, and
// routes all of Ansible's connections through that bastion.
func (s *session) resolveLogins(ctx context.Context, out ansible.Reporter) error {
	if s.logins != nil {
		return nil
	}
	reports, err := s.ansible.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "logins.yml")}, out)
	if err != nil {
		return err
	}
	s.logins = map[string]ssh.Login{}
	for host, report := range reports {
		var login ssh.Login
		if err := json.Unmarshal(report, &login); err != nil {
			return fmt.Errorf("the login of %s: %w", host, err)
		}
		s.logins[host] = login
	}
	name := s.bastion()
	if name == "" {
		return nil
	}
	bastion := s.logins[name]
	bastion.Key = cmp.Or(bastion.Key, s.logins[s.input.Inventory.Hosts[0].Name].Key)
	// As with kubespray's own default, ansible_ssh_common_args in the inventory replaces this.
	route := ssh.ThroughBastion(bastion, s.sshOptions())
	for host, login := range s.logins {
		if host != name && !login.Jumps() {
			login.Args += " " + route
			s.logins[host] = login
		}
	}
	if err := s.useMachineLogins(route); err != nil {
		return err
	}
	return addInventoryFirst(&s.ansible, map[string]any{
		"all": map[string]any{"vars": map[string]any{"kud_bastion_route": ansible.Text(route), "kud_bastion": name,
			"ansible_ssh_common_args": "{{ '' if inventory_hostname == kud_bastion else kud_bastion_route }}"}},
	})
}

// reachNodes must come before any playbook that connects.
func (s *session) reachNodes(ctx context.Context, out ansible.Reporter) error {
	if s.bastion() == "" {
		return nil
	}
	return s.resolveLogins(ctx, out)
}

// bastion returns the first host of the group bastion, or the host of that name.
func (s *session) bastion() string {
	groups := s.input.Inventory.Groups
	if hosts := groups["bastion"]; len(hosts) > 0 {
		return hosts[0]
	}
	if slices.Contains(groups["all"], "bastion") {
		return "bastion"
	}
	return ""
}

// addInventoryFirst adds an inventory that the user's own beats.
func addInventoryFirst(runner *ansible.Runner, content any) error {
	path, err := runner.WriteJSON("defaults", content)
	runner.Inventories = slices.Concat([]string{path}, runner.Inventories)
	return err
}
