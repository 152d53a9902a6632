package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// RequireOneOf reports a value that is none of the options.
func (h *Host) RequireOneOf(g Grade, variable string, options ...string) {
	if v := h.Get(variable); v.IsNot(options...) {
		h.Report(g, variable, fmt.Sprintf("%s cannot be %s", variable, v), ChooseFrom(v.String(), options))
	}
}

// RequireAllOf reports each of a variable's words that is none of the options.
func (h *Host) RequireAllOf(g Grade, variable string, words, options []string) {
	for _, word := range words {
		if !slices.Contains(options, word) {
			h.Report(g, variable, fmt.Sprintf("%s cannot hold %s", variable, word), ChooseFrom(word, options))
		}
	}
}

// ChooseFrom is the hint for a word that is none of the options.
func ChooseFrom(word string, options []string) string {
	return Suggest(word, options, "Choose from "+strings.Join(options, ", ")+".")
}

// RequireAtLeast reports a version that is too old for kubespray.
func (h *Host) RequireAtLeast(variable, oldest string) {
	version, err := semver.NewVersion(h.Get(variable).String())
	floor, floorErr := semver.NewVersion(oldest)
	if err == nil && floorErr == nil && version.LessThan(floor) {
		h.Report(Asserted, variable, fmt.Sprintf("%s is %s, and kubespray needs %s or later", variable, h.Get(variable), oldest),
			"Raise it, or remove it.")
	}
}

// PortHint goes with IsPort.
const PortHint = "Write a number from 1 to 65535."

// IsPort reports whether a value is the number of a port.
func IsPort(v Value) bool {
	port, ok := v.Number()
	return ok && port >= 1 && port <= 65535
}
