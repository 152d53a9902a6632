package state

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"kud/orchestrator/internal/finding"
)

// Lock creates the folder and keeps other runs out of it. The kernel releases
// the lock when its holder dies, so none is ever stale.
func (f Folder) Lock() (unlock func() error, err error) {
	path := f.Path("lock")
	lock := flock.New(path, flock.SetPermissions(0o644))
	var locked bool
	if err = os.MkdirAll(string(f), 0o755); err == nil {
		locked, err = lock.TryLock()
	}
	if err == nil && !locked {
		time.Sleep(100 * time.Millisecond) // Busy holds it for a moment
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, finding.Refuse("cluster-folder", fmt.Sprintf("cannot write to the cluster's folder: %v", err),
			"Set KUD_ROOT to a folder that you can write to.")
	}
	if !locked {
		holder, _ := os.ReadFile(path) // it only improves the message
		return nil, finding.Refuse("lock",
			strings.TrimSpace(fmt.Sprintf("%s is locked by another run of kud %s", f, holder)),
			"Wait for that run to end, or stop it.")
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf("(process %d on %s, since %s)\n", os.Getpid(), host, time.Now().UTC().Format(time.RFC3339))
	_ = os.WriteFile(path, []byte(holder), 0o644) // a full disk is reported where it matters
	return lock.Unlock, nil
}

// Busy reports whether a run holds the lock.
func (f Folder) Busy() bool { return IsLocked(f.Path("lock")) }

// IsLocked reports whether a process holds the lock on a file.
func IsLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Unlock() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}
