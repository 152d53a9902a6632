package load

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/process"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/job"
	"kud/orchestrator/internal/state"
)

const (
	keyCheck    = "ssh-key"
	keyVariable = "ansible_ssh_private_key_file"
)

// CheckLoginFiles reports the keys and the password file that a login would not find. It is for commands that log in.
// extra holds the extra variables.
func CheckLoginFiles(cfg config.Config, hosts []inventory.Host, extra map[string]any) (found finding.Findings) {
	inFile := func(f finding.Finding, line int) finding.Finding {
		if line > 0 {
			f.File, f.Line = cfg.File.Path, line
		}
		return f
	}
	if access := cfg.Access; access.BecomePassword == "" && access.BecomePasswordFile != "" {
		if err := readable(access.BecomePasswordFile); err != nil {
			found = append(found, inFile(finding.Finding{
				Check: "password-file", Severity: finding.Error, Final: true,
				Message: fmt.Sprintf("cannot read the sudo password: %v", err), Hint: "Give a file that holds the password.",
			}, cfg.File.Lines["ssh.becomePasswordFile"]))
		}
	}
	if cfg.AllInOne || cfg.Waived(keyCheck) {
		return found
	}
	seen := map[string]bool{"": true}
	checkKey := func(path string, severity finding.Severity, at finding.Finding) {
		if seen[path] {
			return
		}
		seen[path] = true
		if err := usableKey(path); err != nil {
			if cfg.Installer {
				severity = finding.Warning
			}
			at.Check, at.Severity, at.Message = keyCheck, severity, fmt.Sprintf("cannot read the SSH key: %v", err)
			at.Hint = "Correct its path. If ssh logs in without it, or it is made later, give --skip-check ssh-key."
			found = append(found, at)
		}
	}
	checkKey(cfg.Access.PrivateKey, finding.Error, inFile(finding.Finding{}, cfg.File.Lines["ssh.key"]))
	if value, beatsHosts := extra[keyVariable]; beatsHosts {
		path, _ := value.(string)
		checkKey(path, finding.Warning, finding.Finding{Variable: keyVariable})
		return found
	}
	listed := slices.Clone(cfg.File.Hosts)
	if cfg.File.Bastion != nil {
		listed = append(listed, *cfg.File.Bastion)
	}
	for _, host := range listed {
		v := host.Vars[keyVariable]
		if path, _ := v.Value.(string); v.File == "" {
			checkKey(path, finding.Error, inFile(finding.Finding{}, v.Line))
		} else {
			seen[path] = true // Terraform's output has the paths of the machine on which it ran
		}
	}
	// An inventory is shared, and may name a key that this user has in an agent.
	for _, host := range hosts {
		path, _ := host.Vars[keyVariable].(string)
		checkKey(path, finding.Warning, finding.Finding{Host: host.Name, Variable: keyVariable})
	}
	return found
}

// usableKey passes a path that only Ansible or ssh can complete, and a public half, by which ssh picks an agent's key.
func usableKey(path string) error {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(process.Home(), rest)
	}
	if !filepath.IsAbs(path) || ansible.IsTemplate(path) || strings.ContainsAny(path, "%$") || state.Exists(path+".pub") {
		return nil
	}
	return readable(path)
}

// readable leaves a pipe unopened, since it can be read only once.
func readable(path string) error {
	switch info, err := os.Stat(path); {
	case err != nil && strings.HasPrefix(path, job.SecretMount+"/") && !state.Exists(job.SecretMount):
		return nil // only the pod of kud job has it
	case err != nil:
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	case !info.Mode().IsRegular():
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// CheckLogins adds the findings about the files to log in with. A pool has checked its slots' before.
func (c *Cluster) CheckLogins() {
	if !c.IsExternal() && !c.Config.Pooled {
		found := CheckLoginFiles(c.Config, slices.Concat(c.Inventory.Hosts, c.Outline.Others), c.Extra)
		c.Config.File.Place(found)
		c.PlaceInInventory(found)
		c.Findings = append(c.Findings, found...)
	}
}
