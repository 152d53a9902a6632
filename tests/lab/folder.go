package lab

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"kud/tests/lab/internal/host"
)

// folder holds all of one lab: its record, namespaces, node disks, logs and inventory.
type folder string

// state is the lab's record. Processes and cgroups enter it before they run or exist.
type state struct {
	Ready        bool   `json:"ready"`
	Nodes        int    `json:"nodes"`
	Bastion      bool   `json:"bastion"`
	SudoPassword string `json:"sudoPassword"`
	KataVersion  string `json:"kataVersion"`
	RootFS       string `json:"rootFS"`
	// Machine is what the emulated node boots, if there is one.
	Machine   string                  `json:"machine,omitempty"`
	Processes map[string]host.Process `json:"processes"`
	Cgroups   []string                `json:"cgroups"`
}

const (
	stateFile = "kud-lab.json"
	// markerFile is made first and removed last. A folder without it is not the lab's to delete.
	markerFile = ".kud-lab"
)

func hostProcess(name string) string { return "host/" + name }

func labFolder() (folder, error) {
	if os.Geteuid() != 0 {
		return "", errors.New("the lab needs root, to make namespaces and mounts: run this with sudo")
	}
	dir, err := folderFromEnv("LAB_DIR", "/var/lib/kud-lab")
	return folder(dir), err
}

// folderFromEnv returns the path as the mount table would spell it, whether or not the folder exists yet.
func folderFromEnv(variable, fallback string) (string, error) {
	dir, err := filepath.Abs(cmp.Or(os.Getenv(variable), fallback))
	if err != nil {
		return "", err
	}
	if dir, err = resolveLinks(dir); err != nil {
		return "", err
	}
	if strings.ContainsAny(dir, ",:#'\"\\*?[ \t\n") {
		return "", fmt.Errorf("%s is %q, which mount options and inventories cannot carry: use a plainer path", variable, dir)
	}
	return dir, nil
}

func resolveLinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	parent, err := resolveLinks(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

func (f folder) path(parts ...string) string {
	return filepath.Join(append([]string{string(f)}, parts...)...)
}
func (f folder) log(name string) string       { return f.path("logs", name+".log") }
func (f folder) netns(name string) host.NetNS { return host.NetNS(f.path("netns", name)) }
func (f folder) controller() host.NetNS       { return f.netns("controller") }

// id tells this lab's cgroups and lock from those of a lab in another folder.
func (f folder) id() string {
	sum := sha256.Sum256([]byte(f))
	return fmt.Sprintf("kud-lab-%x", sum[:4])
}

// lock keeps Up and Down apart. The file lies outside the folder, which both delete.
func (f folder) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join("/run", f.id()+".lock"))
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another `lab up` or `lab down`: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

func (f folder) create() error {
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(f.path(markerFile), nil, 0o644); err != nil {
		return err
	}
	for _, sub := range []string{"bin", "hosts", "logs", "netns", "scripts"} {
		if err := os.Mkdir(f.path(sub), 0o700); err != nil {
			return err
		}
	}
	return nil
}

func (f folder) load() (state, error) {
	var s state
	content, err := os.ReadFile(f.path(stateFile))
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(content, &s); err != nil {
		return s, fmt.Errorf("%s is damaged: restart the machine, which ends the lab, and delete %s: %w", f.path(stateFile), f, err)
	}
	return s, nil
}

func (f folder) save(s state) error {
	content, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	next := f.path(stateFile + ".next")
	if err := os.WriteFile(next, content, 0o600); err != nil {
		return err
	}
	return os.Rename(next, f.path(stateFile))
}
