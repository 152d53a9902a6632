package state

import (
	"os"
	"strings"
)

// noticesFile only keeps the display short, so a failure to read or write it costs one repetition and no more.
func (f Folder) noticesFile() string { return f.Path("log", "notices") }

// Notices returns the digests of the notices of the last apply that passed.
func (f Folder) Notices() []string {
	stored, _ := os.ReadFile(f.noticesFile())
	return strings.Fields(string(stored))
}

// SaveNotices replaces them.
func (f Folder) SaveNotices(digests []string) {
	if len(digests) == 0 {
		_ = os.Remove(f.noticesFile())
	} else {
		_ = Replace(f.noticesFile(), []byte(strings.Join(digests, "\n")), 0o640)
	}
}
