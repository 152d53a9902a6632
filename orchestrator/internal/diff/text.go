package diff

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/redact"
)

const (
	context = 2
	hidden  = "***"
	// A longer text is compared as a whole, since the search for common lines may take the square of their number.
	mostLines = 20_000
)

// Masker compares texts as they are, and shows them without their secrets. A line whose secret has changed is thus in the diff.
type Masker struct {
	// Mask takes the known secrets out of a text.
	Mask func(string) string
	// OldSecrets is set when the old text may hold secrets that are no longer known. Removed lines then lose their values.
	OldSecrets bool
}

// Unified returns the hunks of a unified diff, or "" for equal texts.
func (m Masker) Unified(before, after string) string {
	if before == after {
		return ""
	}
	a, b := lines(before), lines(after)
	if len(a)+len(b) > mostLines {
		return fmt.Sprintf("-(%d lines)\n+(%d lines, which differ)\n", len(a), len(b))
	}
	shownA, shownB := m.masked(a), m.masked(b)
	var hunks strings.Builder
	write := func(sign string, shown []string) {
		for _, line := range shown {
			if sign == "-" && m.OldSecrets {
				line = value.ReplaceAllString(line, "${1}"+hidden)
			}
			hunks.WriteString(sign + line + "\n")
		}
	}
	for _, hunk := range difflib.NewMatcher(a, b).GetGroupedOpCodes(context) {
		first, last := hunk[0], hunk[len(hunk)-1]
		fmt.Fprintf(&hunks, "@@ -%s +%s @@\n", span(first.I1, last.I2), span(first.J1, last.J2))
		for _, part := range hunk {
			if part.Tag == 'e' {
				write(" ", shownA[part.I1:part.I2])
				continue
			}
			write("-", shownA[part.I1:part.I2])
			write("+", shownB[part.J1:part.J2])
		}
	}
	if hunks.Len() == 0 {
		return "\\ Only the line end at the end of the file differs\n"
	}
	return hunks.String()
}

// HidesSecret reports whether a text has been masked.
func HidesSecret(shown string) bool { return strings.Contains(shown, hidden) }

// Value returns a variable's on one line. It may be stored, so a long one is cut.
func (m Masker) Value(name string, value any) string {
	const longest = 1000
	var written strings.Builder
	encoder := json.NewEncoder(&written)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(redact.Value(name, unwrapped(value))) // it was decoded from JSON
	shown := []rune(m.Mask(strings.TrimSpace(written.String())))
	if len(shown) > longest {
		return string(shown[:longest]) + "…"
	}
	return string(shown)
}

// unwrapped takes values out of Ansible's wrappers, and hides those that are encrypted.
func unwrapped(value any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = unwrapped(item)
		}
		return items
	case map[string]any:
		if text, is := value["__ansible_unsafe"]; is {
			return text
		} else if _, is := value[hostvars.VaultKey]; is {
			return hidden
		}
		members := make(map[string]any, len(value))
		for key, item := range value {
			members[key] = unwrapped(item)
		}
		return members
	}
	return value
}

func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

var (
	value      = regexp.MustCompile(`^(\s*(?:- +)?(?:"?[\w./-]+"? *[:=] *)?)\S.*`)
	namingLine = regexp.MustCompile(`^\s*(?:- +)?(?:name|key): *["']?([\w.-]+)`)
	valueLine  = regexp.MustCompile(`^\s*(?:- +)?value: `)
	blockStart = regexp.MustCompile(`^(\s*)(?:- +)?["']?([\w.-]+)["']?: *[|>][+-]?\s*$`)
)

// masked keeps the number of lines. A key, a block under a secret's name, and the value that follows such a name take several.
func (m Masker) masked(all []string) []string {
	shown, inKey, named, blockIndent := make([]string, len(all)), false, false, -1
	for i, line := range all {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if indent <= blockIndent && strings.TrimSpace(line) != "" {
			blockIndent = -1
		}
		switch {
		case inKey || blockIndent >= 0:
			shown[i] = line[:indent] + hidden
		case named && valueLine.MatchString(line):
			shown[i] = value.ReplaceAllString(line, "${1}"+hidden)
		default:
			shown[i] = m.Mask(redact.Text(line))
		}
		name := namingLine.FindStringSubmatch(line)
		named = name != nil && redact.IsSecretName(name[1])
		if block := blockStart.FindStringSubmatch(line); block != nil && blockIndent < 0 && redact.IsSecretName(block[2]) {
			blockIndent = indent
		}
		if strings.Contains(line, "PRIVATE KEY-----") {
			inKey = !strings.Contains(line, "-----END")
		}
	}
	return shown
}
