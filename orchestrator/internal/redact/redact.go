// Package redact keeps secrets out of what kud prints and logs.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	mask = "***"
	// A shorter secret would mask ordinary words.
	shortestSecret = 6
)

var (
	urlPassword = regexp.MustCompile(`(://[^/:@\s]*:)[^/\s]+@`)
	queryToken  = regexp.MustCompile(`(?i)([?&][\w-]*(token|sig|signature|key|secret|password|credential)=)[^&\s"]+`)
	secretName  = regexp.MustCompile(`(?i)(pass|passw|password|passwd|passphrase|secret|token|credentials?|(secret|private|access|api|certificate|client)_?key(_?data)?)$`)
)

// shapes are the secrets that kud knows by their looks. Logs are long, so a
// pattern runs only on text that has its sign.
var shapes = []struct {
	sign    string
	pattern *regexp.Regexp
}{
	{"PRIVATE KEY-----", regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?-----END [A-Z ]*-----|[^\n]*(\n\s*[A-Za-z0-9+/=]{16,})*)`)},
	{"LS0tLS1CRUdJTi", regexp.MustCompile(`()LS0tLS1CRUdJTi[A-Za-z0-9+/=]+`)}, // PEM in base64
	{"eyJ", regexp.MustCompile(`()eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+`)},          // a JSON web token
	{"Bearer ", regexp.MustCompile(`(Bearer )[\w.~+/=-]{8,}`)},
	{".", regexp.MustCompile(`((?:^|[\s"'=])[a-z0-9]{6}\.)[a-z0-9]{16}\b`)}, // kubeadm's join token
	{"ertificate", regexp.MustCompile(`([cC]ertificate[-_ ]?[kK]ey(?:\\n|[\s"':=\\])+)[0-9a-fA-F]{64}`)},
}

// URL masks the password and the tokens of every URL in text.
func URL(text string) string {
	if strings.Contains(text, "://") {
		text = urlPassword.ReplaceAllString(text, "${1}"+mask+"@")
	}
	if strings.ContainsAny(text, "?&") {
		text = queryToken.ReplaceAllString(text, "${1}"+mask)
	}
	return text
}

// Secrets masks known values, and what looks like a key, a token or a URL's password.
// Its zero value is ready to use.
type Secrets struct {
	mu     sync.Mutex
	values map[string]bool
	public string
	// replacer is made anew after a change.
	replacer *strings.Replacer
}

// Spare names paths that kud must print whole. A password that is a part of one,
// as "vagrant" is of /home/vagrant, is no secret, and masking would point it out.
func (s *Secrets) Spare(paths ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.public, s.replacer = s.public+strings.Join(paths, "\n")+"\n", nil
}

// Add makes value a secret, also in the forms that Ansible and Kubernetes print it in.
func (s *Secrets) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	if len(value) >= shortestSecret && !s.values[value] {
		s.values[value], s.replacer = true, nil
	}
}

// AddVariables adds the values, at any depth, that are named like secrets.
func (s *Secrets) AddVariables(vars map[string]any) { s.addNamed("", vars) }

func (s *Secrets) addNamed(name string, value any) {
	switch value := value.(type) {
	case string:
		// A template stands for a secret, and a path for where one is kept.
		if len(value) >= shortestSecret && !strings.HasPrefix(value, "{{") && !isPath(name, value) && secretName.MatchString(name) {
			s.Add(value)
		}
	case float64:
		text, _ := json.Marshal(value)
		s.addNamed(name, string(text))
	case []any:
		for _, item := range value {
			s.addNamed(name, item)
		}
	case map[string]any:
		for inner, item := range value {
			if inner == "__ansible_unsafe" {
				inner = name
			}
			s.addNamed(inner, item)
		}
	}
}

func isPath(name, value string) bool {
	name = strings.ToLower(name)
	return (strings.HasSuffix(name, "private_key") || strings.HasSuffix(name, "client_key") || strings.HasSuffix(name, "credentials")) &&
		(strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~/"))
}

// AddEnvironment adds the values of the NAME=VALUE entries that are named like secrets.
func (s *Secrets) AddEnvironment(entries []string) {
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); !strings.HasSuffix(name, "ASKPASS") {
			s.addNamed(name, value)
		}
	}
}

// Mask returns text without its secrets.
func (s *Secrets) Mask(text string) string {
	// Shapes come first: a known value inside one would break its pattern.
	for _, shape := range shapes {
		if strings.Contains(text, shape.sign) {
			text = shape.pattern.ReplaceAllString(text, "${1}"+mask)
		}
	}
	return URL(s.known().Replace(text))
}

func (s *Secrets) known() *strings.Replacer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replacer == nil {
		var all, pairs []string
		for value := range s.values {
			if !strings.Contains(s.public, value) {
				all = append(all, forms(value)...)
			}
		}
		// The longest first, so that a secret that starts with another goes whole.
		slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
		for _, form := range slices.Compact(all) {
			pairs = append(pairs, form, mask)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer
}

func forms(value string) []string {
	inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	forms := []string{
		value, inJSON.Replace(value), inJSON.Replace(inJSON.Replace(value)), url.QueryEscape(value),
		strings.ReplaceAll(value, "'", `'"'"'`), base64.RawStdEncoding.EncodeToString([]byte(value)),
	}
	// A log is masked line by line.
	const shortestLine = 16
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	return forms
}
