package config

import (
	"cmp"
	"regexp"
	"strings"

	"kud/orchestrator/internal/finding"
)

// Mirror stands in for every download site and registry. Either part may be empty.
type Mirror struct {
	// Files is the URL under which a download is at HOST/PATH.
	Files string
	// Registry is HOST[:PORT][/PATH], after http:// if it has no TLS. It holds images and charts without their own registry's name.
	Registry string
}

// URLPattern captures the host and the path of a URL. Go and Python read it alike.
const URLPattern = `^[a-zA-Z]+://(?:[^/]*@)?([^?#]*).*$`

var (
	urlParts = regexp.MustCompile(URLPattern)
	// Neither form has room for a login, or for a sign that means something to Jinja or TOML.
	filesForm    = regexp.MustCompile(`^https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w.~%+-]*)*$`)
	registryForm = regexp.MustCompile(`^(https?://)?([\w-]+(\.[\w-]+)+(:\d{1,5})?|[\w-]+:\d{1,5})(/[a-z0-9]+([._-]+[a-z0-9]+)*)*/?$`)
)

// Validate reports an address of the wrong form, without quoting it: it may hold a password.
func (m Mirror) Validate() (found finding.Findings) {
	if m.Files != "" && !filesForm.MatchString(m.Files) {
		found.Refuse("mirror-files", "the mirror of files is no plain http or https URL",
			"Write it without a login or a query, such as http://mirror.example.com:8080/kud.")
	}
	if m.Registry != "" && !registryForm.MatchString(m.Registry) {
		found.Refuse("mirror-registry", "the mirror's registry is no HOST:PORT or full host name",
			"Write it without a login, such as registry.example.com/kud, with a path in lower case. Put http:// before one without TLS.")
	}
	return found
}

// FilePath returns where a mirror keeps a URL's file, still escaped. Many disks allow no colon in a name.
func FilePath(url string) string {
	return strings.ReplaceAll(urlParts.ReplaceAllString(url, "$1"), ":", "_")
}

// File returns the URL of a path on the mirror.
func (m Mirror) File(path string) string { return strings.TrimRight(m.Files, "/") + "/" + path }

// URL returns where to fetch a URL's file from.
func (m Mirror) URL(url string) string {
	if m.Files == "" || strings.HasPrefix(url+"/", m.File("")) {
		return url
	}
	return m.File(FilePath(url))
}

// PlainHTTP reports whether the registry has no TLS.
func (m Mirror) PlainHTTP() bool { return strings.HasPrefix(m.Registry, "http://") }

// Prefix is what the names of the registry's images start with.
func (m Mirror) Prefix() string {
	return strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(m.Registry, "http://"), "https://"), "/")
}

// Image returns where to pull from, for a name that starts with its registry.
func (m Mirror) Image(name string) string {
	if m.Registry == "" || strings.HasPrefix(name+"/", m.Prefix()+"/") {
		return name
	}
	_, path, _ := strings.Cut(name, "/")
	return strings.TrimRight(m.Prefix()+"/"+path, "/")
}

// Or returns the mirror to use, when this one is asked for and the cluster has the other.
func (m Mirror) Or(known Mirror) Mirror {
	part := func(asked, known string) string {
		if asked == None {
			return ""
		}
		return cmp.Or(asked, known)
	}
	return Mirror{Files: part(m.Files, known.Files), Registry: part(m.Registry, known.Registry)}
}

// Same reports whether both name the same places.
func (m Mirror) Same(other Mirror) bool {
	return m.File("") == other.File("") && m.Prefix() == other.Prefix() && m.PlainHTTP() == other.PlainHTTP()
}

// MirrorOfEndpoint returns the registry that containerd reaches at a URL such as https://HOST/v2/PATH.
func MirrorOfEndpoint(url string) Mirror {
	if registry := strings.Replace(url, "/v2/", "/", 1); registryForm.MatchString(registry) {
		return Mirror{Registry: strings.TrimPrefix(registry, "https://")}
	}
	return Mirror{}
}
