package files_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
)

func checkout(t *testing.T) (string, kubespray.Release) {
	dir := os.Getenv("KUBESPRAY_DIR")
	if _, err := os.Stat(path.Join(dir, "roles", "kubespray_defaults")); dir == "" || err != nil {
		t.Skip("set KUBESPRAY_DIR to the absolute path of a checkout of kubespray")
	}
	return dir, kubespray.Inspect(dir, &finding.Findings{})
}

// place names an assertion by a digest of its condition, so that a changed one counts as new.
type place struct{ file, id string }

type assertions map[place]string

// failingTemplate matches the ways in which a template insists on a value.
var failingTemplate = regexp.MustCompile(`(?m)^[^#\n]*(\|\s*(ansible\.builtin\.)?mandatory\b|\bundef\().*`)

// assertionsIn finds each clause of an assert, each fail, each failing template and each role's argument specification.
func assertionsIn(t *testing.T, dir string) assertions {
	found := assertions{}
	for _, top := range []string{"roles", "playbooks"} {
		require.NoError(t, fs.WalkDir(os.DirFS(dir), top, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || strings.Contains(file, "/molecule/") || strings.Contains(file, "/files/") {
				return err
			}
			content, err := os.ReadFile(path.Join(dir, file))
			require.NoError(t, err)
			for _, line := range failingTemplate.FindAllString(string(content), -1) {
				found.add(file, []string{line})
			}
			switch extension := path.Ext(file); {
			case strings.Contains(file, "/templates/") || (extension != ".yml" && extension != ".yaml"):
			case strings.HasPrefix(path.Base(file), "argument_specs."):
				found.add(file, []string{string(content)})
			default:
				var document any
				require.NoError(t, yaml.Load(content, &document, yaml.WithUniqueKeys(false)), file)
				found.addTasks(file, document, nil)
			}
			return nil
		}))
	}
	return found
}

func (found assertions) addTasks(file string, list any, outer []string) {
	tasks, _ := list.([]any)
	for _, item := range tasks {
		task, _ := item.(vars)
		conditions := slices.Concat(outer, clauses(task["when"]))
		for key, argument := range task {
			switch strings.TrimPrefix(key, "ansible.builtin.") {
			case "fail":
				found.add(file, conditions)
			case "assert":
				if named, ok := argument.(vars); ok {
					argument = named["that"]
				}
				for _, clause := range clauses(argument) {
					found.add(file, append(slices.Clone(conditions), clause))
				}
			case "block", "rescue", "always", "tasks", "pre_tasks", "post_tasks", "handlers":
				found.addTasks(file, argument, conditions)
			}
		}
	}
}

func clauses(condition any) (texts []string) {
	list, ok := condition.([]any)
	if !ok && condition != nil {
		list = []any{condition}
	}
	for _, clause := range list {
		texts = append(texts, fmt.Sprint(clause))
	}
	return texts
}

func (found assertions) add(file string, conditions []string) {
	text := strings.Join(strings.Fields(strings.Join(conditions, " ; ")), " ")
	// The letter keeps YAML from reading a digest as a number.
	found[place{file, fmt.Sprintf("k%.3x", sha256.Sum256([]byte(file+" "+text)))}] = text
}
