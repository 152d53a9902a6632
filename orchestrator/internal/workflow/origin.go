package workflow

import (
	"path/filepath"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/origin"
)

// takeOutline names the user's folder, where Ansible may have been given links to it.
func (s *session) takeOutline() error {
	s.input.Outline = s.ansible.Outline
	s.input.Outline.Dir = filepath.Dir(s.input.Config.Inventory)
	if s.input.Config.AllInOne {
		s.input.Outline.Dir = string(s.input.Folder)
	} else if cfg := s.input.Config; len(cfg.File.Hosts) == 0 && !slices.Contains(cfg.SkipChecks, origin.SlipCheck) {
		s.found = append(s.found, origin.Slips(cfg.Inventory)...)
	}
	// A plan would show that name, and with it a value that may be a secret.
	if slices.ContainsFunc(s.input.Inventory.Hosts, func(h inventory.Host) bool { return strings.Contains(h.Name, "=") }) {
		return check.Refuse("inventory", s.input.Config.Inventory+": a member of the cluster has NAME=VALUE for a name", "Start each line of a group with a host's name.")
	}
	return nil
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
