package redact

import (
	"bytes"
	"io"
	"regexp"
	"sync"
)

// A line is held back until it ends, and a private key until its last line, so
// that no secret is split; but not for ever.
const (
	longestLine = 1 << 20
	longestKey  = 16 << 10
)

var keyMark = regexp.MustCompile(`-----(BEGIN|END) [A-Z ]*PRIVATE KEY-----`)

// Writer masks what is written to out. Close writes what is still held back.
func (s *Secrets) Writer(out io.Writer) io.WriteCloser {
	return &writer{secrets: s, out: out}
}

type writer struct {
	mu      sync.Mutex
	secrets *Secrets
	out     io.Writer
	pending []byte
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending = append(w.pending, p...)
	if len(w.pending) > longestLine && bytes.IndexByte(w.pending, '\n') < 0 {
		return len(p), w.flush(len(w.pending))
	}
	if bytes.IndexByte(p, '\n') < 0 {
		return len(p), nil
	}
	whole := bytes.LastIndexByte(w.pending, '\n') + 1
	if marks := keyMark.FindAllIndex(w.pending[:whole], -1); len(marks) > 0 {
		if last := marks[len(marks)-1][0]; bytes.HasPrefix(w.pending[last:], []byte("-----BEGIN")) && whole-last < longestKey {
			return len(p), nil
		}
	}
	return len(p), w.flush(whole)
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush(len(w.pending))
}

func (w *writer) flush(length int) error {
	_, err := io.WriteString(w.out, w.secrets.Mask(string(w.pending[:length])))
	w.pending = w.pending[:copy(w.pending, w.pending[length:])]
	return err
}
