package pool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

const stateFormat = 1

// Phase is where a slot is in its cycle. Each is on disk before anything acts on it, so a killed command leaves no doubt.
type Phase string

// The phases, in their order.
const (
	Empty    Phase = "empty"
	Building Phase = "building"
	Ready    Phase = "ready"
	Claimed  Phase = "claimed"
	// Used lasts until the hosts are wiped.
	Used Phase = "used"
)

// State is pool.json.
type State struct {
	Format int `json:"format"`
	// File is the pool's file of the last apply, and the lifetimes are from there. A claim needs no more of it.
	File        string           `json:"file"`
	Lifetime    time.Duration    `json:"lifetime,omitempty"`
	MaxLifetime time.Duration    `json:"maxLifetime,omitempty"`
	Slots       map[string]*Slot `json:"slots"`
}

// Slot is what is on one slot's hosts.
type Slot struct {
	Phase Phase     `json:"phase"`
	Since time.Time `json:"since,omitzero"`
	// Digest and Machines are those of what was last built or begun.
	Digest   string   `json:"digest,omitempty"`
	Machines []string `json:"machines,omitempty"`
	Claim    *Claim   `json:"claim,omitempty"`
	// LastClaim lets a release be repeated.
	LastClaim string `json:"lastClaim,omitempty"`
	// Failure sets the slot aside, in its phase. Tried is the digest that was wanted then.
	Failure *event.Failure `json:"failure,omitempty"`
	Tried   string         `json:"tried,omitempty"`
	// Replacing is set from when a stale cluster is given up until its successor is ready.
	Replacing bool `json:"replacing,omitempty"`
	// Stale and Removed compare it with the file, as the last apply did.
	Stale   bool `json:"stale,omitempty"`
	Removed bool `json:"removed,omitempty"`
}

// Claim is somebody's hold on a cluster. Its JSON form is a released interface.
type Claim struct {
	Name    string    `json:"name"`
	Expires time.Time `json:"expires,omitzero"`
}

func (s *Slot) enter(phase Phase) {
	if s.Claim != nil {
		s.LastClaim = s.Claim.Name
	}
	s.Phase, s.Since, s.Claim, s.Failure, s.Tried = phase, time.Now().UTC(), nil, nil, ""
}

func (s *Slot) isFree() bool { return s.Phase == Ready && !s.Removed }

// Pool is one pool under KUD_ROOT.
type Pool struct {
	Root, Name string
	Clusters   Clusters
	Events     *event.Stream
}

// poolsFolder is beside the clusters' folders, under a name that none of them can have.
const poolsFolder = "_pools"

// Names lists the pools under a root, if that can be read.
func Names(root string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(root, poolsFolder))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (p Pool) path(elem ...string) string {
	return filepath.Join(p.Root, poolsFolder, p.Name, filepath.Join(elem...))
}

func (p Pool) clusterName(slot string) string { return p.Name + "-" + slot }

func (p Pool) folder(slot string) state.Folder {
	return state.Folder(filepath.Join(p.Root, p.clusterName(slot)))
}

// load needs no lock, since the file is replaced whole. It ends the claims whose time is over.
func (p Pool) load() (*State, []byte, error) {
	loaded := &State{Format: stateFormat, Slots: map[string]*Slot{}}
	content, err := os.ReadFile(p.path("pool.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return loaded, nil, nil
	}
	if loaded.Format = 0; err == nil {
		err = json.Unmarshal(content, loaded)
	}
	if loaded.Format > stateFormat {
		return nil, nil, finding.Refuse("state", fmt.Sprintf("%s has format %d, and this kud reads up to %d", p.path("pool.json"),
			loaded.Format, stateFormat), "Use the newer kud that wrote it.")
	}
	if err == nil && (loaded.Format < 1 || loaded.Slots == nil) {
		err = errors.New("it has no format number, or no slots")
	}
	for name, slot := range loaded.Slots {
		if slot == nil {
			err = fmt.Errorf("the slot %s is null", name)
		} else if claim := slot.Claim; claim != nil && !claim.Expires.IsZero() && claim.Expires.Before(time.Now()) {
			slot.enter(Used)
			slot.Since = claim.Expires
		}
	}
	if err != nil {
		return nil, nil, finding.Refuse("state", fmt.Sprintf("cannot read %s: %v", p.path("pool.json"), err),
			"Restore it. Without it, kud cannot tell who holds a cluster: move it away, and `kud reset` each.")
	}
	return loaded, content, nil
}

// update changes the state under a lock, in one write or not at all.
func (p Pool) update(change func(*State) error) error {
	lock := flock.New(p.path("lock"))
	err := os.MkdirAll(p.path(), 0o755)
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return finding.Refuse("cluster-folder", fmt.Sprintf("cannot write to the pool's folder: %v", err),
			"Set KUD_ROOT to a folder that you can write to.")
	}
	defer func() { _ = lock.Unlock() }()
	loaded, before, err := p.load()
	if err != nil {
		return err
	}
	if err := change(loaded); err != nil {
		return err
	}
	after, err := json.MarshalIndent(loaded, "", "  ")
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return state.Replace(p.path("pool.json"), after, 0o600)
}

// RecordedFile returns the pool's file of the last apply.
func (p Pool) RecordedFile() (string, error) {
	loaded, _, err := p.load()
	if err != nil {
		return "", err
	}
	if loaded.File == "" {
		return "", finding.Refuse(checkName, fmt.Sprintf("%s holds no pool named %s", p.Root, p.Name),
			"Check the name and KUD_ROOT, or run `kud pool apply -f FILE`.")
	}
	return loaded.File, nil
}
