package ansible

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/shlex"

	"kud/orchestrator/internal/finding"
)

var (
	variableName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	nextAssignment = regexp.MustCompile(`\s+([A-Za-z_]\w*=)`)
	quotedValue    = regexp.MustCompile(`(^|\s)\w+=["']`)
)

// IsTemplate reports whether Ansible would render text.
func IsTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// Text returns a variable's value that Ansible takes as it is.
func Text(text string) any {
	if IsTemplate(text) {
		return map[string]any{"__ansible_unsafe": text}
	}
	return text
}

// IsVariableName reports whether a template could refer to name.
func IsVariableName(name string) bool { return variableName.MatchString(name) }

// OrderedMap is a JSON object that keeps its order. In a group, that decides
// which host is the first.
type OrderedMap []Pair

// Pair is a member of an OrderedMap.
type Pair struct {
	Key   string
	Value any
}

// MarshalJSON writes the members in order.
func (m OrderedMap) MarshalJSON() ([]byte, error) {
	members := make([]string, len(m))
	for i, pair := range m {
		object, err := json.Marshal(map[string]any{pair.Key: pair.Value})
		if err != nil {
			return nil, err
		}
		members[i] = string(object[1 : len(object)-1])
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// WriteJSON writes variables or an inventory to a new private file.
func (r *Runner) WriteJSON(name string, content any) (string, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return "", err
	}
	return r.WriteFile(name+"-*.json", data)
}

// WriteFile writes a new private file, named as by os.CreateTemp.
func (r *Runner) WriteFile(pattern string, data []byte) (string, error) {
	file, err := os.CreateTemp(r.WorkDir, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}

// UseExtraVars takes arguments of -e in Ansible's three forms, hands them to
// every playbook as files, and returns what they set.
func (r *Runner) UseExtraVars(ctx context.Context, args []string) (map[string]any, error) {
	if len(args) == 0 {
		return nil, nil
	}
	for position, arg := range args {
		path, err := r.extraVarsFile(arg)
		if err != nil {
			// The argument itself may hold a secret.
			return nil, finding.Refuse("extra-vars", fmt.Sprintf("-e number %d: %v", position+1, err),
				`Write NAME=VALUE, '{"NAME": VALUE}' or @FILE.`)
		}
		shownAs, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			shownAs = fmt.Sprintf("-e number %d", position+1)
		}
		if err := limitAliases("extra-vars", path, shownAs); err != nil {
			return nil, err
		}
		r.ExtraVars = append(r.ExtraVars, path)
	}
	// A made-up host with no variables of its own has exactly the extra ones.
	said, err := r.inventory(ctx, append(repeatFlag("--extra-vars", "@", r.ExtraVars), "--inventory", "kud,", "--host", "kud"))
	if err != nil {
		return nil, refuseUnreadable("extra-vars", "the -e arguments", err)
	}
	var vars map[string]any
	return vars, json.Unmarshal(said, &vars)
}

func (r *Runner) extraVarsFile(arg string) (string, error) {
	if path, ok := strings.CutPrefix(arg, "@"); ok {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return filepath.Abs(path)
		}
		// A pipe can be read only once, and Ansible runs many times.
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		return r.WriteFile("extra-*.yml", content)
	}
	if strings.HasPrefix(strings.TrimSpace(arg), "{") {
		return r.WriteFile("extra-*.yml", []byte(arg))
	}
	vars, err := parseAssignments(arg)
	if err != nil {
		return "", err
	}
	return r.WriteJSON("extra", vars)
}

// parseAssignments reads "a=1 b='x y'". As in Ansible, every value is a string.
func parseAssignments(arg string) (map[string]string, error) {
	// Without quotes, a value runs up to the next assignment, so that it can hold {{ x }}, # or \.
	words := strings.Split(nextAssignment.ReplaceAllString(strings.TrimSpace(arg), "\x00$1"), "\x00")
	if quotedValue.MatchString(arg) {
		var err error
		if words, err = shlex.Split(arg); err != nil {
			return nil, errors.New("a quotation is not closed")
		}
	}
	vars := map[string]string{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok || !variableName.MatchString(name) {
			return nil, errors.New("it is no assignment to a variable")
		}
		vars[name] = value
	}
	return vars, nil
}
