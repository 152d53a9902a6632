package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

const (
	reserveFile = "reserve"
	reserveSize = 1 << 20
)

// Reserve sets disk space aside, so that a step whose log fills the disk can
// still be recorded. A step that gets none must not start.
func (f Folder) Reserve() error {
	filling := make([]byte, reserveSize)
	_, _ = rand.Read(filling) // a compressing file system would keep no room for zeros
	if info, err := os.Stat(f.Path(reserveFile)); err != nil || info.Size() != reserveSize {
		if err := Replace(f.Path(reserveFile), filling, 0o600); err != nil {
			return f.explainFull(err)
		}
	}
	// Without room beside the reserve, recording the step's start would use it up.
	discard := func(_, _ string) error { return nil }
	return f.explainFull(place(f.Path(reserveFile), filling, 0o600, discard))
}

// save replaces one of kud's own files, and draws on the reserve if it must.
func (f Folder) save(name string, data []byte, mode fs.FileMode) error {
	err := Replace(f.Path(name), data, mode)
	if isFull(err) && os.Remove(f.Path(reserveFile)) == nil {
		err = Replace(f.Path(name), data, mode)
	}
	return f.explainFull(err)
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

func (f Folder) explainFull(err error) error {
	if isFull(err) {
		return fmt.Errorf("the disk of %s is full, and nothing that was recorded is lost: %w", f, err)
	}
	return err
}
