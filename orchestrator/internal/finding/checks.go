package finding

import (
	_ "embed"
	"strings"
	"sync"
)

// catalogue has a line "NAME: MEANING" for each check, under a line "# TOPIC".
//
//go:embed checks.txt
var catalogue string

// Description is a check's entry in the manual.
type Description struct{ Name, Topic, Meaning string }

// Checks describes every check. One that a release has had stays, since users' files and scripts may skip it.
func Checks() (all []Description) {
	var topic string
	for line := range strings.Lines(catalogue) {
		line = strings.TrimSpace(line)
		if heading, ok := strings.CutPrefix(line, "# "); ok {
			topic = heading
		} else if name, meaning, ok := strings.Cut(line, ": "); ok {
			all = append(all, Description{name, topic, meaning})
		}
	}
	return all
}

// Names lists every check.
var Names = sync.OnceValue(func() (names []string) {
	for _, check := range Checks() {
		names = append(names, check.Name)
	}
	return names
})
