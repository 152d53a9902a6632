// Package state owns a cluster's folder: its lock, record, logs and artifacts.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Folder is the path of one cluster's folder.
type Folder string

// Clusters lists the folders under a root that have state or an inventory, if the root can be read.
func Clusters(root string) (names []string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if f := Folder(filepath.Join(root, entry.Name())); Exists(f.Path(recordFile)) || Exists(f.Path("hosts.ini")) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Path returns the path of a file in the folder.
func (f Folder) Path(elem ...string) string {
	return filepath.Join(string(f), filepath.Join(elem...))
}

// Exists reports whether the folder is there.
func (f Folder) Exists() bool {
	info, err := os.Stat(string(f))
	return err == nil && info.IsDir()
}

// Artifacts is the folder of admin.conf and kubectl.
func (f Folder) Artifacts() string { return f.Path("artifacts") }

// Kubeconfig is the published admin.conf.
func (f Folder) Kubeconfig() string { return f.Path("artifacts", "admin.conf") }

// Kubectl is the cluster's own kubectl.
func (f Folder) Kubectl() string { return f.Path("artifacts", "kubectl") }

// KnownHosts holds the SSH host keys of the cluster's nodes.
func (f Folder) KnownHosts() string { return f.Path("known_hosts") }

// OpenLog opens a log for appending.
func (f Folder) OpenLog(name string) (*os.File, error) {
	if err := os.MkdirAll(f.Path("log"), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(f.Path("log", name), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o640)
	if err == nil {
		endLastLine(file)
	}
	return file, err
}

// endLastLine is for a log that a kill or a full disk cut short: marks count only at the start of a line.
func endLastLine(log *os.File) {
	last := []byte{'\n'}
	if info, err := log.Stat(); err == nil && info.Size() > 0 {
		_, _ = log.ReadAt(last, info.Size()-1)
	}
	if last[0] != '\n' {
		_, _ = log.WriteString("\n") // if this fails, so does the next write, which is reported
	}
}

// Replace writes a file so that a crash leaves the old content or the new.
func Replace(path string, data []byte, mode fs.FileMode) error {
	return place(path, data, mode, os.Rename)
}

// CreateIfAbsent writes a whole file, unless something is there already.
func CreateIfAbsent(path string, data []byte, mode fs.FileMode) (created bool, err error) {
	if _, err := os.Lstat(path); err == nil {
		return false, nil
	}
	err = place(path, data, mode, os.Link)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}

func place(path string, data []byte, mode fs.FileMode, move func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if err := move(draft.Name(), path); err != nil {
		return err
	}
	// Only then does the new name survive a power cut. Not every file system can do it.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

// Exists reports whether a file or a folder is there.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
