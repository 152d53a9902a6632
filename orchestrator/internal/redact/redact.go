// Package redact keeps secrets out of what kud prints and logs.
package redact

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	mask = "***"
	// A shorter secret would mask ordinary words.
	shortestSecret = 6
	// A line is held back until it ends, so that no secret is split; but not for ever.
	longestLine = 1 << 20
)

var (
	urlPassword = regexp.MustCompile(`(://[^/:@\s]*:)[^/\s]+@`)
	// PEM blocks as kubespray's debug output has them: on one line, or in base64.
	keyMaterial = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*-----|$)|LS0tLS1CRUdJTi[A-Za-z0-9+/=]+`)
	queryToken  = regexp.MustCompile(`(?i)([?&][\w-]*(token|sig|signature|key|secret|password|credential)=)[^&\s"]+`)
	secretName  = regexp.MustCompile(`(?i)(pass|password|passwd|secret|token)$`)
)

// URL masks the password and the tokens of every URL in text.
func URL(text string) string {
	return queryToken.ReplaceAllString(urlPassword.ReplaceAllString(text, "${1}"+mask+"@"), "${1}"+mask)
}

// Secrets masks known values, URL passwords and private keys.
// Its zero value is ready to use.
type Secrets struct {
	mu     sync.RWMutex
	values []string
	public string
}

// Spare names paths that kud must print whole. A password that is a part of one,
// as "vagrant" is of /home/vagrant, is no secret, and masking would point it out.
func (s *Secrets) Spare(paths ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.public += strings.Join(paths, "\n") + "\n"
}

// Add makes value a secret.
func (s *Secrets) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) >= shortestSecret && !slices.Contains(s.values, value) && !strings.Contains(s.public, value) {
		s.values = append(s.values, value)
	}
}

// AddVariables adds the values of the variables that are named like secrets.
func (s *Secrets) AddVariables(vars map[string]any) {
	for name, value := range vars {
		if text, ok := value.(string); ok && secretName.MatchString(name) {
			s.Add(text)
		}
	}
}

// Mask returns text without its secrets.
func (s *Secrets) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, mask)
	}
	return keyMaterial.ReplaceAllString(URL(text), mask)
}

// Writer masks what is written to out. Close writes an unfinished last line.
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
	whole := bytes.LastIndexByte(p, '\n') + 1
	var err error
	if whole > 0 || len(w.pending) > longestLine {
		w.pending = append(w.pending, p[:whole]...)
		err = w.flush()
	}
	w.pending = append(w.pending, p[whole:]...)
	return len(p), err
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush()
}

func (w *writer) flush() error {
	_, err := io.WriteString(w.out, w.secrets.Mask(string(w.pending)))
	w.pending = w.pending[:0]
	return err
}
