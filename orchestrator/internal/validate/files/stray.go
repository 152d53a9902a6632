package files

import (
	"regexp"
	"strings"
	"unicode"

	"kud/orchestrator/internal/validate/files/rule"
)

// strayTexts are what an INI file makes a part of a value, against the writer's intent.
var strayTexts = []struct {
	pattern    *regexp.Regexp
	what, hint string
}{
	{regexp.MustCompile(`\S[ \t]+(#|; )`), "what looks like a comment",
		"Put the comment on a line of its own: in a [group:vars] section, it becomes a part of the value."},
	{regexp.MustCompile(`[\x{a0}\x{202f}\x{3000}](\w+=|$)`), "a non-breaking or wide space", "Type the line again with plain spaces."},
	{regexp.MustCompile(`^[“„‘]`), "typographic quotes", "Type the line again with plain quotes."},
}

// mayBeStray spares the patterns nearly every value of every host.
func mayBeStray(r rune) bool { return r == '#' || r == ';' || r > unicode.MaxASCII }

func checkStrayText(h *rule.Host) {
	for _, name := range h.OwnNames() {
		text, _ := h.Vars[name].(string)
		if _, overridden := h.Extra[name]; overridden || strings.Contains(text, "\n") || !strings.ContainsFunc(text, mayBeStray) {
			continue
		}
		g := rule.Doubtful
		if strings.HasPrefix(name, rule.AnsiblePrefix) && strings.HasSuffix(name, "_user") {
			g = rule.Broken
		}
		for _, stray := range strayTexts {
			if stray.pattern.MatchString(text) {
				h.Report(g, name, "the value of "+name+" holds "+stray.what, stray.hint)
			}
		}
	}
}
