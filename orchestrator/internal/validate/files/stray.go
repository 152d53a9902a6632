package files

import (
	"regexp"
	"strings"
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

func checkStrayText(h *host) {
	for _, name := range h.ownNames() {
		text, _ := h.Vars[name].(string)
		if _, overridden := h.Extra[name]; overridden || strings.Contains(text, "\n") {
			continue
		}
		g := doubtful
		if strings.HasPrefix(name, ansiblePrefix) && strings.HasSuffix(name, "_user") {
			g = broken
		}
		for _, stray := range strayTexts {
			if stray.pattern.MatchString(text) {
				h.report(g, name, "the value of "+name+" holds "+stray.what, stray.hint)
			}
		}
	}
}
