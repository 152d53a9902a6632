// Package addon finds addons and runs test scripts.
package addon

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/config"
)

// Addon is a playbook and the scripts that test it.
type Addon struct {
	Name     string
	Playbook string
	Tests    []Test
}

// Test is a bash script. Script is empty when the addon brings none.
type Test struct {
	Name   string
	Script string
	Args   []string
}

// Folders says where addons are. The user's folder beats the built-in ones.
type Folders struct {
	User         string
	BuiltIn      string
	BuiltInTests string
}

// reserved names would share a step or a log with kud's own.
var reserved = []string{"kata", "kata-webhook", "kata-webhook-reset", "kubernetes", "kud"}

// Find returns the named addons in order, each once.
func (f Folders) Find(names []string, found *check.Findings) []Addon {
	if f.User != "" && len(names) > 0 {
		if _, err := os.ReadDir(f.User); err != nil {
			found.Refuse("addons-dir", fmt.Sprintf("cannot read the folder of addons: %v", err), "Correct --addons-dir or KUD_ADDONS_DIR.")
			return nil
		}
	}
	var addons []Addon
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		if slices.Contains(reserved, name) {
			found.Refuse("addon", fmt.Sprintf("%q is a step of kud, not an addon", name),
				"Leave it out. Kata comes with containerd, and its webhook with ENABLE_KATA_WEBHOOK=true.")
		} else if addon, ok := f.find(name); ok {
			addons = append(addons, addon)
		} else {
			found.Refuse("addon", fmt.Sprintf("unknown addon %q", name),
				fmt.Sprintf("Choose from: %s. For your own, put configure-NAME.yml into the folder that KUD_ADDONS_DIR names.",
					strings.Join(f.available(), ", ")))
		}
	}
	return addons
}

func (f Folders) find(name string) (Addon, bool) {
	if !config.SafeName(name) {
		return Addon{}, false
	}
	addon := Addon{Name: name, Playbook: fileIn(f.User, "configure-"+name+".yml")}
	script := fileIn(f.User, name+".sh")
	if addon.Playbook == "" {
		addon.Playbook = fileIn(f.BuiltIn, "configure-"+name+".yml")
		script = cmp.Or(script, fileIn(f.BuiltInTests, name+".sh"))
	}
	addon.Tests = []Test{{Name: name, Script: script}}
	if name == "onap4k8s" {
		for _, extra := range []string{"plugin_edgex", "plugin_eaa"} {
			addon.Tests = append(addon.Tests, Test{Name: extra, Script: fileIn(f.User, extra+".sh"), Args: []string{"--external"}})
		}
	}
	return addon, addon.Playbook != ""
}

// Requirements returns the Galaxy requirements of the user's folder, if any.
func (f Folders) Requirements() string {
	return cmp.Or(fileIn(f.User, "galaxy-requirements.yml"), fileIn(f.User, "requirements.yml"))
}

func (f Folders) available() []string {
	var names []string
	for _, dir := range []string{f.User, f.BuiltIn} {
		if dir == "" {
			continue
		}
		files, _ := fs.Glob(os.DirFS(dir), "configure-*.yml") // only a bad pattern fails
		for _, file := range files {
			if name := strings.TrimSuffix(strings.TrimPrefix(file, "configure-"), ".yml"); !slices.Contains(reserved, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func fileIn(dir, name string) string {
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); dir == "" || err != nil || info.IsDir() {
		return ""
	}
	return path
}
