package files

import (
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

func checkVault(c *rule.Cluster) {
	if c.VaultOpen {
		return
	}
	var encrypted []rule.Variable
	seen := map[string]bool{}
	for _, h := range c.Hosts {
		for _, name := range h.OwnNames() {
			rule.EachText(h.Own(name).Raw, func(text string) {
				if text == hostvars.VaultKey && !seen[name] {
					seen[name], encrypted = true, append(encrypted, rule.Variable{Name: name, Host: h})
				}
			})
		}
	}
	if len(encrypted) > 0 {
		c.ReportVariable(rule.Doubtful, encrypted[0],
			"kud was given no vault password, and has not checked the encrypted values in "+rule.Some(rule.NamesOf(encrypted)),
			"Give --vault-password-file or --vault-id: without a password, the run stops where one of them is first used.")
	}
}
