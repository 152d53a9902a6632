package workflow

import (
	"kud/orchestrator/internal/config/pdf"
	"kud/orchestrator/internal/finding"
)

// readPDF takes the hosts from an inventory in the format of KUD's pdf.yml, which Ansible cannot read.
func (s *session) readPDF() error {
	cfg := &s.input.Config
	if len(cfg.File.Hosts) > 0 {
		return nil
	}
	if len(cfg.EarlierInventories) > 0 {
		return refuseMergedPDF(cfg.Inventories())
	}
	hosts, found := pdf.Load(cfg.Inventory)
	if found.Err() != nil {
		return finding.Refusal(found)
	}
	s.found = append(s.found, found...)
	cfg.File.Hosts, cfg.Vagrant = hosts, len(hosts) > 0
	return nil
}

func refuseMergedPDF(inventories []string) error {
	for _, path := range inventories {
		if hosts, found := pdf.Load(path); len(hosts)+len(found) > 0 {
			return finding.Refuse("inventory", path+" is a list of nodes like pdf.yml, which cannot be merged with another inventory",
				"Give it as the only -i, and put variables into group_vars beside it.")
		}
	}
	return nil
}
