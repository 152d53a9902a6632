package load

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"kud/orchestrator/internal/redact"
)

// HideVaultedValues makes secrets of the texts in files of variables that are encrypted whole. Ansible does not say which
// those are, so they are all that stand in no plain file.
func (c *Cluster) HideVaultedValues(secrets *redact.Secrets) {
	if len(c.Ansible.VaultArgs) == 0 && os.Getenv("ANSIBLE_VAULT_PASSWORD_FILE")+os.Getenv("ANSIBLE_VAULT_IDENTITY_LIST") == "" {
		return
	}
	plain, anyEncrypted := map[string]bool{}, false
	for _, path := range slices.Concat(c.Outline.VariableFiles, c.Config.Inventories(), c.Ansible.ExtraVars) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path) // Ansible has read it
			anyEncrypted = anyEncrypted || bytes.HasPrefix(content, []byte("$ANSIBLE_VAULT"))
			for _, word := range wordsOf(string(content)) {
				plain[word] = true
			}
		}
	}
	all := []map[string]any{c.Extra}
	for _, host := range c.Inventory.Hosts {
		all = append(all, host.Vars)
	}
	for _, vars := range all {
		for name, value := range vars {
			// An address may come from Terraform or cluster.yaml, and is in every message.
			if anyEncrypted && !strings.HasPrefix(name, "ansible_") && !strings.HasPrefix(name, "kud_") && !strings.HasSuffix(name, "ip") {
				secrets.AddWhere(value, func(text string) bool {
					return slices.ContainsFunc(wordsOf(text), func(word string) bool { return !plain[word] })
				})
			}
		}
	}
}

// wordsOf cuts at all that YAML, JSON or INI may put around a value.
func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=:,[]{}\\", r) })
}
