package state

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"kud/orchestrator/internal/check"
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
	if err != nil {
		return nil, check.Refuse("cluster-folder", fmt.Sprintf("cannot write to the cluster's folder: %v", err),
			"Set KUD_ROOT to a folder that you can write to.")
	}
	if !locked {
		holder, _ := os.ReadFile(path) // it only improves the message
		return nil, check.Refuse("lock",
			strings.TrimSpace(fmt.Sprintf("%s is locked by another run of kud %s", f, holder)),
			"Wait for that run to end, or stop it.")
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf("(process %d on %s, since %s)\n", os.Getpid(), host, time.Now().UTC().Format(time.RFC3339))
	if err := os.WriteFile(path, []byte(holder), 0o644); err != nil {
		_ = lock.Unlock()
		return nil, err
	}
	return lock.Unlock, nil
}
