package load

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/redact"
)

var assignedNames = regexp.MustCompile(`(\w+)["']? *[:=]`)

// HideVaultedValues makes secrets of the variables in files that are encrypted whole. Ansible does not say which those are,
// so they are all that no plain file names.
func (c *Cluster) HideVaultedValues(secrets *redact.Secrets) {
	if len(c.Ansible.VaultArgs) == 0 && os.Getenv("ANSIBLE_VAULT_PASSWORD_FILE")+os.Getenv("ANSIBLE_VAULT_IDENTITY_LIST") == "" {
		return
	}
	plain, anyEncrypted := map[string]bool{}, false
	for _, path := range slices.Concat(c.Outline.VariableFiles, c.Config.Inventories(), c.Ansible.ExtraVars) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		content, _ := os.ReadFile(path) // Ansible has read it
		anyEncrypted = anyEncrypted || bytes.HasPrefix(content, []byte("$ANSIBLE_VAULT"))
		for _, name := range assignedNames.FindAllSubmatch(content, -1) {
			plain[string(name[1])] = true
		}
	}
	all := []map[string]any{c.Extra}
	for _, host := range c.Inventory.Hosts {
		all = append(all, host.Vars)
	}
	for _, vars := range all {
		for name, value := range vars {
			if anyEncrypted && !plain[name] && !strings.HasPrefix(name, "ansible_") {
				secrets.AddAll(value)
			}
		}
	}
}
