package ansible

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/finding"
)

// ungroupedVariables reads the entries of group_vars that are named like no group, for the names that they set.
func ungroupedVariables(dirs, files []string, groups map[string][]string) map[string][]string {
	names := map[string][]string{}
	for _, dir := range dirs {
		folder := filepath.Join(dir, "group_vars")
		for _, path := range files {
			file, within := strings.CutPrefix(path, folder+"/")
			entry, _, _ := strings.Cut(file, "/")
			_, named := groups[strings.TrimSuffix(entry, filepath.Ext(entry))]
			if within && !named && slices.Contains(VariableExtensions, filepath.Ext(path)) {
				key := filepath.Join(folder, entry)
				names[key] = append(names[key], variablesIn(path)...)
			}
		}
	}
	return names
}

// variablesIn returns nothing for what is no map in plain YAML. It follows no alias.
func variablesIn(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(path)
	var variables map[string]yaml.Node
	if yaml.Unmarshal(content, &variables) != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(variables))
}

var (
	faultPlace = regexp.MustCompile(`(?:The error appears to be in '(.+?)': line |Origin: (/.+?):)(\d+)`)
	notAMap    = regexp.MustCompile(`Could not process '(.+?)'\..*expected dicts`)
)

// refuseVariableFile puts a fault in group_vars or host_vars at its own file. For any other, it returns nil.
func refuseVariableFile(reason string, files []string) error {
	fault := finding.Finding{Check: "inventory", Severity: finding.Error, Final: true}
	if match := faultPlace.FindStringSubmatch(reason); match != nil {
		why := strings.TrimSpace(strings.TrimPrefix(reason[:strings.Index(reason, match[0])], "Syntax Error while loading YAML."))
		// Ansible says most things twice.
		why, _, _ = strings.Cut(why, ". ")
		fault.File, fault.Message = match[1]+match[2], fmt.Sprintf("Ansible cannot read it as YAML: %s", why)
		fault.Line, _ = strconv.Atoi(match[3])
		fault.Hint = "Correct this line or one just before it. A value that starts with {{ needs quotes."
	} else if match := notAMap.FindStringSubmatch(reason); match != nil {
		fault.File, fault.Message = match[1], "Ansible cannot read it: it holds no map of variables"
		fault.Hint = "Write each variable as NAME: VALUE, with a space after the colon."
	}
	// Ansible may have come to the file through kud's links.
	at := slices.IndexFunc(files, func(file string) bool { return sameFile(file, fault.File) })
	if at < 0 {
		return nil
	}
	fault.File = files[at]
	return finding.Refusal{fault}
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
