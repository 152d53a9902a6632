package addon

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

//go:embed skeleton
var skeleton embed.FS

// Create makes an addon in the user's folder: a copy of the built-in one of that name, or else a small one that works.
func (f Folders) Create(name string) (string, error) {
	if !dnsLabel.MatchString(name) || slices.Contains(reserved, name) {
		return "", finding.Refuse(checkName, fmt.Sprintf("%q cannot name an addon", name),
			"Use small letters, digits and hyphens, and no name of a step.")
	}
	dir := filepath.Join(f.User, name)
	existing, found := f.locate(name)
	if _, err := os.Lstat(dir); err == nil || (found && !existing.BuiltIn) {
		return "", finding.Refuse(checkName, cmp.Or(existing.Playbook, dir)+" is there already", "Choose another name, or remove it.")
	}
	if found {
		return dir, os.CopyFS(dir, os.DirFS(filepath.Dir(existing.File)))
	}
	entries, err := fs.ReadDir(skeleton, "skeleton")
	err = cmp.Or(err, os.MkdirAll(dir, 0o755))
	named := strings.NewReplacer("NAME", name)
	for _, entry := range entries {
		content, _ := skeleton.ReadFile("skeleton/" + entry.Name()) // it is embedded
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, named.Replace(entry.Name())), []byte(named.Replace(string(content))), 0o644))
	}
	return dir, err
}
