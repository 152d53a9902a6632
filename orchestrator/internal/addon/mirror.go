package addon

import (
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
)

// OCI starts the reference of a chart in a registry.
const OCI = "oci://"

var unfitForName = regexp.MustCompile(`[^\w.+-]`)

// URL returns the address that stands for the part on a mirror of files, or "" for a path or a chart in a registry.
// A repository's chart goes by its name and version, so that a mirror needs no index.
func (p Part) URL() string {
	switch {
	case p.IsURL():
		return p.Source()
	case p.Repo == "" || strings.HasPrefix(p.Chart, OCI):
		return ""
	default:
		repo, _, _ := strings.Cut(p.Repo, "?")
		return strings.TrimRight(repo, "/") + "/" + unfitForName.ReplaceAllString(strings.TrimSuffix(p.Chart+"-"+p.Version, "-"),
			"_") + ".tgz"
	}
}

// From returns the part as a mirror has it. The login of its origin is not for the mirror.
func (p Part) From(mirror config.Mirror) Part {
	reference, inRegistry := strings.CutPrefix(p.Chart, OCI)
	switch url := p.URL(); {
	case inRegistry && mirror.Image(reference) != reference:
		p.Chart, p.PlainHTTP = OCI+mirror.Image(reference), mirror.PlainHTTP()
	case url == "" || mirror.URL(url) == url:
		return p
	case p.Chart != "":
		p.Chart, p.Repo = mirror.URL(url), ""
	default:
		p.Manifest = mirror.URL(url)
	}
	p.Login = Login{}
	return p
}

// From returns the addon with its parts as a mirror has them.
func (a Addon) From(mirror config.Mirror) Addon {
	a.Install = slices.Clone(a.Install)
	for i, part := range a.Install {
		a.Install[i] = part.From(mirror)
	}
	return a
}
