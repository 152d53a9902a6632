// Package gate compares the feature gates that a component is given with those that it runs with.
package gate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Set says of each gate whether it is on.
type Set map[string]bool

// Parse reads items such as "A=true", each of which may hold several apart by commas.
func Parse(items ...string) Set {
	set := Set{}
	for setting := range strings.SplitSeq(strings.Join(items, ","), ",") {
		name, value, _ := strings.Cut(setting, "=")
		if on, err := strconv.ParseBool(strings.TrimSpace(value)); err == nil {
			// The API server may name the component that a gate is for.
			set[strings.TrimPrefix(strings.TrimSpace(name), "kube:")] = on
		}
	}
	return set
}

var metric = regexp.MustCompile(`(?m)^kubernetes_feature_enabled\{name="(\w+)".* ([01])$`)

// FromMetrics reads a component's page of metrics.
func FromMetrics(page string) Set {
	set := Set{}
	for _, match := range metric.FindAllStringSubmatch(page, -1) {
		set[match[1]] = match[2] == "1"
	}
	return set
}

// Unmet lists the gates of the set that a component does not show so.
func (s Set) Unmet(shown Set) (unmet []string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if on, has := shown[name]; !has || on != s[name] {
			unmet = append(unmet, fmt.Sprintf("%s=%t", name, s[name]))
		}
	}
	return unmet
}

func (s Set) String() string { return strings.Join(s.Unmet(nil), ",") }
