package unread

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/files/rule"
)

// CheckFiles finds variable files that Ansible passes over in silence. One that is named like nothing here
// may serve another inventory or playbook, so it is spared unless it has a group's settings for kubespray.
func CheckFiles(c *rule.Cluster) {
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(c.Outline.Dirs))) {
		reportUnreadFiles(c, filepath.Join(dir, "group_vars"), "group", slices.Sorted(maps.Keys(c.Outline.Children)))
		reportUnreadFiles(c, filepath.Join(dir, "host_vars"), "host", c.Inventory.Groups["all"])
	}
}

func reportUnreadFiles(c *rule.Cluster, folder, kind string, owners []string) {
	reported := 0
	report := func(file, why, hint string) {
		if reported++; reported <= rule.MostFindings {
			c.Faults.AddWhole(finding.Finding{
				Check: c.Check, Severity: finding.Warning, File: filepath.Join(folder, file),
				Message: fmt.Sprintf("Ansible does not read %s: %s", file, why), Hint: hint,
			})
		}
	}
	unread := map[string]bool{}
	for _, path := range c.Outline.VariableFiles {
		file, within := strings.CutPrefix(path, folder+"/")
		extension := filepath.Ext(file)
		lower, stem := strings.ToLower(extension), strings.TrimSuffix(file, extension)
		switch owner, _, nested := strings.Cut(stem, "/"); {
		case !within:
		case lower != extension && slices.Contains(ansible.VariableExtensions, lower) && slices.Contains(owners, owner):
			report(file, "it knows the extension "+lower+" only in lower case", fmt.Sprintf("Rename it to %s.", filepath.Base(stem)+lower))
		case !nested:
			unread[file] = true
		}
	}
	// Another number means another host or group, and no slip.
	candidates := map[string][]string{}
	for _, owner := range owners {
		first := ""
		for _, extension := range ansible.VariableExtensions {
			file := owner + extension
			if unread[file] && first != "" {
				report(file, fmt.Sprintf("%s/%s hides it", filepath.Base(folder), first), "Move its variables there.")
			} else if unread[file] {
				first = file
			}
			delete(unread, file)
		}
		if first == "" || folder == "group_vars" {
			candidates[rule.Digits(owner)] = append(candidates[rule.Digits(owner)], owner)
		}
	}
	files, aliases := slices.Sorted(maps.Keys(unread)), otherNames(c)
	for _, file := range files[:min(len(files), rule.MostSearches)] {
		name, extension := file, ""
		if slices.Contains(ansible.VariableExtensions, filepath.Ext(file)) {
			extension = filepath.Ext(file)
			name = strings.TrimSuffix(file, extension)
		}
		why, meant := fmt.Sprintf("the inventory has no %s %s", kind, name), finding.Nearest(name, candidates[rule.Digits(name)])
		if kind == "host" {
			short, _, _ := strings.Cut(name, ".")
			meant = cmp.Or(meant, aliases[name], aliases[short])
		}
		switch lost := lostVariables(c, folder, file, name); {
		case isBackup.MatchString(file):
		case meant != "":
			report(file, why, fmt.Sprintf("Did you mean %s?", meant+extension))
		case len(lost) > 0:
			report(file, why, fmt.Sprintf("To have %s take effect, move it into the folder group_vars/all, or give it with -e @FILE.",
				rule.Some(lost)))
		}
	}
}

var isBackup = regexp.MustCompile(`(~|\.(bak|old|orig|sample|example|dist|j2))$`)
