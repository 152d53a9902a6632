package addon

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

// Folders says where addons are. The user's folder beats the built-in one.
type Folders struct {
	User    string
	BuiltIn string
	// Installed holds the versions of the built-in addons that the cluster has.
	Installed map[string]string
}

// reserved names would share a step or a log with kud's own.
var reserved = []string{"cloud", "kata", "kata-webhook", "kata-webhook-reset", "kubernetes", "kud", "machines", "manifests"}

// Readable reports whether the user's folder, if there is one, can be read.
func (f Folders) Readable(found *finding.Findings) bool {
	if f.User == "" {
		return true
	}
	_, err := os.ReadDir(f.User)
	if err != nil {
		found.Refuse("addons-dir", fmt.Sprintf("cannot read the folder of addons: %v", err), "Correct --addons-dir or KUD_ADDONS_DIR.")
	}
	return err == nil
}

// locate finds an addon's files: in a folder of its own or, as in KUD, loose in the user's.
func (f Folders) locate(name string) (a Addon, found bool) {
	if !config.SafeName(name) {
		return Addon{}, false
	}
	var dir string
	for i, candidate := range []string{within(f.User, name), f.User, within(f.BuiltIn, name)} {
		a = Addon{Name: name, BuiltIn: i == 2, Playbook: fileIn(candidate, "configure-"+name+".yml")}
		if candidate != f.User {
			a.File = fileIn(candidate, DescriptorName)
		}
		if found = a.File != "" || a.Playbook != ""; found {
			dir = candidate
			break
		}
	}
	a.BuiltIn = a.BuiltIn && found
	script := func(name string) string {
		return cmp.Or(fileIn(within(f.User, a.Name), name+".sh"), fileIn(f.User, name+".sh"), fileIn(dir, name+".sh"))
	}
	a.Tests = []Test{{Name: name, Script: script(name)}}
	if name == "onap4k8s" {
		for _, extra := range []string{"plugin_edgex", "plugin_eaa"} {
			a.Tests = append(a.Tests, Test{Name: extra, Script: script(extra), Args: []string{"--external"}})
		}
	}
	return a, found
}

// Removal returns the playbook that undoes an addon's own, if there is one.
func (f Folders) Removal(name string) string {
	return cmp.Or(fileIn(within(f.User, name), "remove-"+name+".yml"), fileIn(f.User, "remove-"+name+".yml"))
}

// Requirements returns the Galaxy requirements of the user's folder, if any.
func (f Folders) Requirements() string {
	return cmp.Or(fileIn(f.User, "galaxy-requirements.yml"), fileIn(f.User, "requirements.yml"))
}

// Names lists the addons of both folders.
func (f Folders) Names() []string {
	var names []string
	for _, dir := range []string{f.User, f.BuiltIn} {
		for _, pattern := range []string{"configure-*.yml", "*/configure-*.yml", "*/" + DescriptorName} {
			files, _ := fs.Glob(os.DirFS(dir), pattern) // only a bad pattern fails
			for _, file := range files {
				name := path.Dir(file)
				if name == "." {
					name = strings.TrimSuffix(strings.TrimPrefix(file, "configure-"), ".yml")
				}
				if _, found := f.locate(name); found && !slices.Contains(reserved, name) {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// WithPlaybooks lists the folders that hold an addon's playbook.
func (f Folders) WithPlaybooks() (dirs []string) {
	for _, name := range f.Names() {
		if a, _ := f.locate(name); a.Playbook != "" && !slices.Contains(dirs, filepath.Dir(a.Playbook)) {
			dirs = append(dirs, filepath.Dir(a.Playbook))
		}
	}
	return dirs
}

func within(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

func fileIn(dir, name string) string {
	path := within(dir, name)
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return ""
	}
	return path
}
