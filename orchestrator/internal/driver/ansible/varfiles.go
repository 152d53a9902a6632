package ansible

import (
	"context"
	"errors"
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
				set, _ := variablesIn(path)
				names[key] = append(names[key], set...)
			}
		}
	}
	return names
}

// variablesIn follows no alias. A folder counts as an empty map.
func variablesIn(path string) (names []string, isMap bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, true
	}
	content, _ := os.ReadFile(path)
	var variables map[string]yaml.Node
	if yaml.Unmarshal(content, &variables) != nil {
		return nil, false
	}
	return slices.Sorted(maps.Keys(variables)), true
}

var (
	faultPlace = regexp.MustCompile(`(?:The error appears to be in '(.+?)': line |Origin: (/.+?):)(\d+)`)
	notAMap    = regexp.MustCompile(`Could not process '(.+?)'[.:].*expected dicts`)
)

// locateBrokenYAML has Ansible read the files as extra variables. As those of an inventory, ansible-core 2.19 names no place in them.
func (r *Runner) locateBrokenYAML(ctx context.Context, reason string, files []string) string {
	if !strings.HasPrefix(reason, "YAML parsing failed") || faultPlace.MatchString(reason) {
		return reason
	}
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool {
		// Extra variables must not be empty, as a file of comments is.
		names, isMap := variablesIn(path)
		return (isMap && len(names) == 0) || !slices.Contains(VariableExtensions, filepath.Ext(path))
	})
	_, err := r.inventory(ctx, append(repeatFlag("--extra-vars", "@", files), "--inventory", "localhost,", "--list"))
	if failed, ok := errors.AsType[*Error](err); ok && faultPlace.MatchString(failed.Reason) {
		return failed.Reason
	}
	return reason
}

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
