package workflow

import (
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/origin"
)

// takeOutline keeps what Ansible found besides the members, and reports the lines that it mistook.
func (s *session) takeOutline() error {
	s.input.Outline = s.ansible.Outline
	cfg := s.input.Config
	if !cfg.AllInOne && len(cfg.File.Hosts) == 0 && !cfg.Waived(origin.SlipCheck) {
		for _, path := range cfg.Inventories() {
			s.found = append(s.found, origin.Slips(path)...)
		}
	}
	// A plan would show that name, and with it a value that may be a secret.
	if slices.ContainsFunc(s.input.Inventory.Hosts, func(h inventory.Host) bool { return strings.Contains(h.Name, "=") }) {
		return finding.Refuse("inventory", strings.Join(cfg.Inventories(), ", ")+": a member of the cluster has NAME=VALUE for a name",
			"Start each line of a group with a host's name.")
	}
	return nil
}

// checkLogins leaves a pool's cluster to the pool's plan: the slot's copy of the file may name a key that has since moved.
func (s *session) checkLogins() {
	if !s.isForeign() && !s.Config.Pooled {
		found := checkLoginFiles(s.input.Config, slices.Concat(s.input.Inventory.Hosts, s.input.Outline.Others), s.input.Extra)
		s.input.Config.File.Place(found)
		origin.Place(found, s.inventorySources())
		s.found = append(s.found, found...)
	}
}

// placeInInventory gives the plan's findings their lines in the inventory and its variable files.
func (s *session) placeInInventory() { origin.Place(s.plan.Findings, s.inventorySources()) }

func (s *session) inventorySources() origin.Sources {
	cfg := s.input.Config
	sources := origin.Sources{Inventory: s.input.Inventory, Outline: s.input.Outline, ExtraArgs: cfg.ExtraVars, Extra: s.input.Extra}
	if !cfg.AllInOne && len(cfg.File.Hosts) == 0 {
		sources.Files = cfg.Inventories()
	}
	return sources
}
