package workflow

import (
	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/clusterfile"
)

// readPDF takes the hosts from an inventory in the format of KUD's pdf.yml, which Ansible cannot read.
func (s *session) readPDF() error {
	cfg := &s.input.Config
	if len(cfg.File.Hosts) > 0 {
		return nil
	}
	hosts, found := clusterfile.LoadPDF(cfg.Inventory)
	if found.Err() != nil {
		return check.Refusal(found)
	}
	s.found = append(s.found, found...)
	cfg.File.Hosts, cfg.Vagrant = hosts, len(hosts) > 0
	return nil
}
