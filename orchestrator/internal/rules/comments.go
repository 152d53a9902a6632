package rules

import (
	"regexp"
	"strings"
)

var endsInComment = regexp.MustCompile(`^[^\n]*\S[ \t]+(#|; )[^\n]*$`)

// checkComments finds what a [group:vars] section makes of a comment after text: a part of the value.
func checkComments(h *host) {
	for _, name := range h.ownNames() {
		text, _ := h.Vars[name].(string)
		if _, overridden := h.Extra[name]; overridden || !strings.ContainsAny(text, "#;") || !endsInComment.MatchString(text) {
			continue
		}
		g := doubtful
		if strings.HasPrefix(name, ansiblePrefix) && strings.HasSuffix(name, "_user") {
			g = broken
		}
		h.report(g, name, "the value of "+name+" ends in what looks like a comment", "Put the comment on a line of its own: in a [group:vars] section, it becomes a part of the value.")
	}
}
