package rules

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/ansible"
	"kud/orchestrator/internal/check"
)

// checkUnreadFiles finds variable files that Ansible passes over in silence. One
// that is named like nothing here is spared: it may serve another inventory.
func checkUnreadFiles(c *cluster) {
	c.reportUnreadFiles("group_vars", "group", slices.Sorted(maps.Keys(c.Outline.Children)))
	c.reportUnreadFiles("host_vars", "host", c.Inventory.Groups["all"])
}

func (c *cluster) reportUnreadFiles(folder, kind string, owners []string) {
	unread := map[string]bool{}
	for _, path := range c.Outline.VariableFiles {
		if filepath.Dir(path) == folder {
			unread[filepath.Base(path)] = true
		}
	}
	reported := 0
	report := func(file, why, hint string) {
		if reported++; reported <= mostFindings {
			c.faults.addWhole(check.Finding{
				Check: c.check, Severity: check.Warning, File: filepath.Join(c.Outline.Dir, folder, file),
				Message: fmt.Sprintf("Ansible does not read %s: %s", file, why), Hint: hint,
			})
		}
	}
	// Another number means another host or group, and no slip.
	candidates := map[string][]string{}
	for _, owner := range owners {
		first := ""
		for _, extension := range ansible.VariableExtensions {
			file := owner + extension
			if unread[file] && first != "" {
				report(file, fmt.Sprintf("%s/%s hides it", folder, first), "Move its variables there.")
			} else if unread[file] {
				first = file
			}
			delete(unread, file)
		}
		if first == "" || folder == "group_vars" {
			candidates[digits(owner)] = append(candidates[digits(owner)], owner)
		}
	}
	files := slices.Sorted(maps.Keys(unread))
	for _, file := range files[:min(len(files), mostSearches)] {
		name, extension := file, ""
		if slices.Contains(ansible.VariableExtensions, filepath.Ext(file)) {
			extension = filepath.Ext(file)
			name = strings.TrimSuffix(file, extension)
		}
		if meant := check.Nearest(name, candidates[digits(name)]); meant != "" && !strings.HasPrefix(file, ".") && !strings.HasSuffix(file, "~") {
			report(file, fmt.Sprintf("the inventory has no %s %s", kind, name), fmt.Sprintf("Did you mean %s?", meant+extension))
		}
	}
}
