package state

import (
	"os"
	"strings"
)

// noticesFile only keeps the display short, so that losing it costs one repetition.
const noticesFile = "notices"

// SwapNotices stores the digests of a run's notices, and returns those of the run before.
func (f Folder) SwapNotices(digests []string) (before []string) {
	path, text := f.Path("log", noticesFile), strings.Join(digests, "\n")
	stored, _ := os.ReadFile(path)
	if string(stored) != text {
		_ = Replace(path, []byte(text), 0o640)
	}
	return strings.Fields(string(stored))
}
