package addon

import (
	"cmp"
	"maps"
	"strings"

	"kud/orchestrator/internal/config"
)

// Title names an addon in a message. A name with a slash, which no addon can have, is that of a key in cluster.yaml.
func Title(name string) string {
	if strings.Contains(name, "/") {
		return strings.ReplaceAll(name, "/", ".")
	}
	return "the addon " + name
}

// Compose makes an addon of a descriptor that has no folder, and returns what does not fit.
// A source in the entry takes the place of all the descriptor's, and inherits what was set for those of its kind.
func Compose(name string, d Descriptor, entry config.Addon, values map[string]config.Variable) (Addon, []string) {
	a := Addon{Name: name, Descriptor: d}
	if entry.Source() != "" {
		a.Install = nil
	}
	faults := a.adopt(entry, values)
	if entry.Source() != "" {
		part := &a.Install[0]
		part.Images = map[string]string{}
		for _, own := range d.Install {
			if (own.Chart == "") == (part.Chart == "") {
				part.Release, part.Values, part.Version = own.Release, own.Values, cmp.Or(own.Version, part.Version)
				maps.Copy(part.Images, own.Images)
			}
		}
		if part.Chart != "" {
			part.Release = cmp.Or(part.Release, strings.ReplaceAll(name, "/", "-"))
		}
	}
	return a, append(faults, a.complete()...)
}
