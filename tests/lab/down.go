package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"kud/tests/lab/internal/host"
)

// Down removes the lab, also one that crashed or never finished booting. Without a lab it does nothing.
func Down(ctx context.Context) error {
	dir, err := labFolder()
	if err != nil {
		return err
	}
	unlock, err := dir.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return dir.tearDown(ctx)
}

func (f folder) tearDown(ctx context.Context) error {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	if _, err := os.Stat(f.path(markerFile)); err != nil {
		return fmt.Errorf("%s holds files that are not a lab's: point LAB_DIR at a new or empty folder", f)
	}
	if err := f.release(ctx); err != nil {
		return fmt.Errorf("the lab is only partly down; run `lab down` again: %w", err)
	}

	for _, entry := range entries {
		if entry.Name() != markerFile {
			if err := host.RemoveTree(f.path(entry.Name())); err != nil {
				return err
			}
		}
	}
	return host.RemoveTree(string(f))
}

// release ends what the record names. Killing a node's init ends all its processes, and with them its mounts.
func (f folder) release(ctx context.Context) error {
	recorded, err := f.load()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, process := range recorded.Processes {
		if err := process.Kill(ctx); err != nil {
			return err
		}
	}
	for _, cgroup := range recorded.Cgroups {
		if err := host.RemoveCgroup(ctx, cgroup); err != nil {
			return err
		}
	}
	return errors.Join(f.detachDisks(ctx), host.UnmountBelow(f.path("netns")))
}
