package workflow

import (
	"cmp"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
)

func (s *session) folders() addon.Folders {
	return addon.Folders{User: s.input.Config.AddonsDir, BuiltIn: s.workPath("playbooks", "addons")}
}

// Catalogue describes the named addons or, with no name, all. An addon that cannot be read is a warning among all.
func Catalogue(request Request, names ...string) (summaries []addon.Summary, err error) {
	s := newSession(request, plan.Apply)
	defer s.close()
	if err := cmp.Or(s.found.Err(), s.makeWorkDir()); err != nil {
		return nil, err
	}
	all := len(names) == 0
	if all {
		if !s.folders().Readable(&s.found) {
			return nil, s.found.Err()
		}
		names = s.folders().Names()
	}
	for _, name := range names {
		var found finding.Findings
		order := s.folders().Find([]string{name}, s.Config.File, &found)
		if found.Err() == nil {
			summaries = append(summaries, addon.Summarize(order))
		}
		for i := range found {
			if all {
				found[i].Severity = finding.Warning
			}
		}
		if err := s.report(found); err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

// NewAddon makes an addon's folder, and returns its path.
func NewAddon(request Request, name string) (string, error) {
	s := newSession(request, plan.Apply)
	defer s.close()
	if err := cmp.Or(s.found.Err(), s.makeWorkDir()); err != nil {
		return "", err
	}
	s.input.Config.AddonsDir = cmp.Or(s.Config.AddonsDir, "addons")
	return s.folders().Create(name)
}
