package workflow

import (
	"path/filepath"

	"kud/orchestrator/internal/origin"
)

// takeOutline names the user's folder, where Ansible may have been given links to it.
func (s *session) takeOutline() {
	s.input.Outline = s.ansible.Outline
	s.input.Outline.Dir = filepath.Dir(s.input.Config.Inventory)
	if s.input.Config.AllInOne {
		s.input.Outline.Dir = string(s.input.Folder)
	}
}

// placeInInventory gives the plan's findings their lines in the inventory and its variable files.
func (s *session) placeInInventory() {
	cfg := s.input.Config
	sources := origin.Sources{Inventory: s.input.Inventory, Outline: s.input.Outline, ExtraArgs: cfg.ExtraVars, Extra: s.input.Extra}
	if !cfg.AllInOne && len(cfg.File.Hosts) == 0 {
		sources.File = cfg.Inventory
	}
	origin.Place(s.plan.Findings, sources)
}
