package load

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"kud/orchestrator/internal/bom"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
)

// registerSecrets comes once the cluster's paths are known, which must stay readable.
func registerSecrets(secrets *redact.Secrets, in plan.Input) {
	cfg := in.Config
	secrets.Spare(append(cfg.Inventories(), string(in.Folder), cfg.File.Path, cfg.AddonsDir, process.Home())...)
	for _, set := range cfg.Terraform.Workers {
		secrets.AddVariables(set.ProviderSpec)
	}
	for _, value := range cfg.File.Secrets {
		secrets.Add(value)
		// A mirror and a bundle have a URL's file under its host and path.
		if path := config.FilePath(value); strings.Contains(value, "://") && strings.Contains(strings.TrimRight(path, "/"), "/") {
			secrets.Add(path)
		}
	}
}

// newAnsible returns one that can open the vault. The user's own ansible.cfg has no say in a run, so it has none here.
func newAnsible(bin string, cfg config.Config, request Request) (ansible.Runner, error) {
	work, access := request.Work, cfg.Access
	runner := ansible.Runner{
		Bin: bin, WorkDir: string(work), Config: work.Path("ansible.cfg"), Callbacks: work.Path("playbooks", "callback_plugins"), Verbose: cfg.Debug,
	}
	file, err := passwordFile(runner, request.Secrets, access.VaultPassword, access.VaultPasswordFile, "--vault-password-file")
	if file != "" {
		runner.VaultArgs = []string{"--vault-password-file", file}
	}
	for _, id := range access.VaultIDs {
		runner.VaultArgs = append(runner.VaultArgs, "--vault-id="+id)
	}
	return runner, errors.Join(os.WriteFile(runner.Config, nil, 0o600), err)
}

// BecomePasswordFile returns the file from which Ansible reads the sudo password, or "".
func (c *Cluster) BecomePasswordFile() (string, error) {
	access := c.Config.Access
	return passwordFile(c.Ansible, c.request.Secrets, access.BecomePassword, access.BecomePasswordFile, "--become-password-file")
}

// passwordFile copies a pipe, as from <(…), which can be read only once. A script stays one.
func passwordFile(runner ansible.Runner, secrets *redact.Secrets, password, path, flag string) (string, error) {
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
	secrets.Add(password)
	return runner.WriteFile("password-*", []byte(password))
}
