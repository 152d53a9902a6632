package job

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/bom"
	"kud/orchestrator/internal/finding"
)

// The API server takes no larger Secret, and each file also has an entry in the pod.
const (
	maxBytes = 1 << 20
	maxFiles = 1000
)

// packed is the folder of the files. The kubelet makes a link of its first part, so the rest is plain files and folders.
const packed = "all/cluster"

var errFull = fmt.Errorf("with it, the cluster's files pass %d KiB or %d files, and so a Secret's room", maxBytes>>10, maxFiles)

// files are those of a cluster, by their paths on this machine.
type files struct {
	// top is a folder that holds them all.
	top      string
	content  map[string]file
	size     int
	full     bool
	withheld []string
	found    *finding.Findings
}

type file struct {
	// Path is set by list.
	Path       string
	Content    []byte
	Executable bool
}

// reach moves the top up until a folder is under it.
func (f *files) reach(dir string) {
	for !strings.HasPrefix(dir+"/", strings.TrimSuffix(f.top, "/")+"/") {
		f.top = filepath.Dir(f.top)
	}
}

// add packs a file or a folder. A fault is reported at the place that names it.
func (f *files) add(name string, place finding.Finding) {
	if f.full {
		return
	}
	if err := f.read(name, true); err != nil {
		place.Check, place.Severity, place.Final, place.Message, place.Hint = checkName, finding.Error, true, "cannot pack "+err.Error(), "Correct the file, or its path."
		if f.full = errors.Is(err, errFull); f.full {
			place.Hint = "Give large charts and manifests by URL, or put them into the image and give an absolute path."
		}
		*f.found = append(*f.found, place)
	}
}

var privateKey = regexp.MustCompile(`^-----BEGIN [A-Z ]*PRIVATE KEY-----|(?m:^ +client-key-data: *[A-Za-z0-9+/]{20})`)

// read follows links, as a run would.
func (f *files) read(name string, named bool) error {
	info, err := os.Stat(name)
	switch _, known := f.content[name]; {
	case known:
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	case info.IsDir() && !named && slices.Contains(f.withheld, name):
		return nil
	case info.IsDir():
		return f.readFolder(name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s: it is no regular file", name)
	case info.Size() > int64(maxBytes-f.size):
		return fmt.Errorf("%s: %w", name, errFull)
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	if !named && (slices.Contains(f.withheld, name) || privateKey.Match(bytes.TrimLeft(content, bom.Mark+" \t\r\n"))) {
		f.found.Add(finding.Warning, checkName, name+" is a credential, and is not packed",
			"If the pod needs it beside your Secret's keys, give it with --include.")
		return nil
	}
	return f.put(name, file{Content: content, Executable: info.Mode()&0o100 != 0})
}

func (f *files) put(name string, entry file) error {
	if f.content[name], f.size = entry, f.size+len(entry.Content); len(f.content) > maxFiles {
		return fmt.Errorf("%s: %w", name, errFull)
	}
	return nil
}

func (f *files) readFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	}
	// Such as .git, .env and an editor's files. Helm alone reads one.
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") && e.Name() != ".helmignore" })
	if len(entries) == 0 {
		return f.put(filepath.Join(dir, ".keep"), file{}) // a Secret has no folders of its own
	}
	for _, entry := range entries {
		if err := f.read(filepath.Join(dir, entry.Name()), false); err != nil {
			return err
		}
	}
	return nil
}

func (f *files) inSecret(name string) string {

	return path.Join(packed, strings.TrimPrefix(name, f.top))
}

func (f *files) inPod(name string) string { return path.Join(filesMount, f.inSecret(name)) }

func (f *files) list() (all []file) {
	for _, name := range slices.Sorted(maps.Keys(f.content)) {
		entry := f.content[name]
		entry.Path = f.inSecret(name)
		all = append(all, entry)
	}
	return all
}
