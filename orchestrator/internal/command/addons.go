package command

import (
	"cmp"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/load"
)

// Catalogue describes the named addons or, with no name, all. An addon that cannot be read is a warning among all.
func Catalogue(request Request, names ...string) (summaries []addon.Summary, err error) {
	folders, cleanUp, err := addonFolders(request, request.Config.AddonsDir)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	all := len(names) == 0
	if found := new(finding.Findings); all && !folders.Readable(found) {
		return nil, found.Err()
	} else if all {
		names = folders.Names()
	}
	for _, name := range names {
		var found finding.Findings
		order := folders.Find([]string{name}, request.Config.File, &found)
		if found.Err() == nil {
			summaries = append(summaries, addon.Summarize(order))
		}
		for i := range found {
			if all {
				found[i].Severity = finding.Warning
			}
		}
		if err := request.report(found); err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

// NewAddon makes an addon's folder, and returns its path.
func NewAddon(request Request, name string) (string, error) {
	folders, cleanUp, err := addonFolders(request, cmp.Or(request.Config.AddonsDir, "addons"))
	if err != nil {
		return "", err
	}
	defer cleanUp()
	return folders.Create(name)
}

func addonFolders(request Request, own string) (_ addon.Folders, cleanUp func(), err error) {
	if err := request.Findings.Err(); err != nil {
		return addon.Folders{}, nil, err
	}
	work, cleanUp, err := workdir.New()
	return load.AddonFolders(own, work), cleanUp, err
}
