package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	// On cgroup v2 a group that hands controllers down may hold no process, so the caller steps aside into this child.
	launcherGroup = "kud-lab-launcher"
)

// ErrSharedCgroup means that, on cgroup v2, the caller's cgroup cannot give its children the controllers kubelet needs.
var ErrSharedCgroup = errors.New("the lab needs a cgroup to itself: " +
	"put `systemd-run --scope --property=Delegate=yes` before this command")

// Hierarchy is one mounted cgroup tree.
type Hierarchy struct {
	MountPoint  string
	Controllers string // the mount options that select a v1 tree; empty for v2
	Own         string // the folder of the caller's cgroup
}

// Hierarchies lists the machine's cgroup trees, and readies the caller's cgroup in each to have children.
func Hierarchies() ([]Hierarchy, error) {
	mounts, err := readMounts()
	if err != nil {
		return nil, err
	}
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	trees := findHierarchies(mounts, string(membership))
	if len(trees) == 0 {
		return nil, fmt.Errorf("no cgroup tree is mounted under %s: the lab needs a Linux machine or VM", cgroupRoot)
	}
	if trees[0].MountPoint == cgroupRoot {
		return trees, trees[0].stepAside()
	}
	return trees, nil
}

func findHierarchies(mounts []mount, membership string) []Hierarchy {
	var trees []Hierarchy
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		controllers, group := fields[1], strings.TrimSuffix(fields[2], "/"+launcherGroup)
		first, _, _ := strings.Cut(controllers, ",")
		for _, m := range mounts {
			matches := m.fsType == "cgroup2" && controllers == "" || m.fsType == "cgroup" && slices.Contains(m.options, first)
			if matches && strings.HasPrefix(m.point, cgroupRoot) {
				trees = append(trees, Hierarchy{m.point, controllers, filepath.Join(m.point, strings.TrimPrefix(group, m.root))})
				break
			}
		}
	}
	return trees
}

func (h Hierarchy) stepAside() error {
	if _, err := os.Stat(filepath.Join(h.Own, "cgroup.type")); errors.Is(err, fs.ErrNotExist) {
		return handDown(h.Own) // Only the true root lacks that file, and it may hold processes.
	}
	members, err := os.ReadFile(filepath.Join(h.Own, "cgroup.procs"))
	if err != nil {
		return err
	}
	self := fmt.Sprint(os.Getpid())
	if slices.ContainsFunc(strings.Fields(string(members)), func(pid string) bool { return pid != self }) {
		return ErrSharedCgroup
	}
	launcher := filepath.Join(h.Own, launcherGroup)
	if err := os.MkdirAll(launcher, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(launcher, "cgroup.procs"), []byte(self), 0o644); err != nil {
		return err
	}
	return handDown(h.Own)
}

func handDown(group string) error {
	const needed = "+cpu +cpuset +memory +pids"
	if err := os.WriteFile(filepath.Join(group, "cgroup.subtree_control"), []byte(needed), 0o644); err != nil {
		return fmt.Errorf("%w: %w", err, ErrSharedCgroup)
	}
	return nil
}

// Child is the folder of a cgroup below the caller's.
func (h Hierarchy) Child(name string) string { return filepath.Join(h.Own, name) }

// Create makes the cgroup Child(name).
func (h Hierarchy) Create(name string) error {
	if err := os.Mkdir(h.Child(name), 0o755); err != nil {
		return err
	}
	if !slices.Contains(strings.Split(h.Controllers, ","), "cpuset") {
		return nil
	}
	// A new v1 cpuset is empty, and refuses processes until it has CPUs and memory.
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(h.Own, file))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(h.Child(name), file), value, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// RemoveCgroup removes a cgroup and those below it, waiting for the kernel to release their dead processes.
func RemoveCgroup(ctx context.Context, dir string) error {
	return Retry(ctx, 30*time.Second, func() error { return removeGroups(dir) })
}

func removeGroups(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			if err := removeGroups(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.Remove(dir)
}
