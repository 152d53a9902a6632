package kubespray

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

// Facts are the names, defaults and versions of one release.
type Facts struct {
	// Defaults holds the roles' defaults. A map is always empty: only its type is kept.
	Defaults map[string]any `json:"defaults"`
	// Mentioned holds, sorted, the words in templates and conditions that have no default.
	Mentioned []string `json:"mentioned"`
	// Versions maps each table of checksums to the versions in it, for any architecture.
	Versions map[string][]string `json:"versions"`
	// Booleans are the variables that must be real booleans.
	Booleans []string `json:"booleans"`
	// Forbidden are the removed variables that stop a run.
	Forbidden []string `json:"forbidden"`
	// BareVersions are the components' versions that must have no "v": kubespray adds its own, or looks a checksum up by them.
	BareVersions []string `json:"bareVersions"`
	// UnreadInSample holds the variables that the sample inventory sets and nothing reads, with values as in Defaults.
	UnreadInSample map[string]any `json:"unreadInSample"`
}

//go:embed facts/*.json
var factFiles embed.FS

var factsByTag = func() map[string]func() *Facts {
	loaders := map[string]func() *Facts{}
	for _, tag := range Tags() {
		loaders[tag] = sync.OnceValue(func() *Facts { return loadFacts(tag) })
	}
	return loaders
}()

func loadFacts(tag string) (facts *Facts) {
	data, err := factFiles.ReadFile("facts/" + tag + ".json")
	if err == nil {
		err = json.Unmarshal(data, &facts)
	}
	if err != nil {
		panic(fmt.Sprintf("the embedded facts of kubespray %s: %v", tag, err))
	}
	return facts
}

// Facts returns the release's table. An unknown release gets the default release's.
func (r Release) Facts() *Facts {
	if load, ok := factsByTag[r.Tag]; ok {
		return load()
	}
	return Releases[0].Facts()
}

// Reads reports whether the release has any use for a variable.
func (f *Facts) Reads(name string) bool {
	_, declared := f.Defaults[name]
	_, mentioned := slices.BinarySearch(f.Mentioned, name)
	return declared || mentioned
}

// AdviseRelease names the newest release whose table of checksums has a version, or says that none has.
func AdviseRelease(table, version string) string {
	for _, release := range Releases {
		if slices.Contains(release.Facts().Versions[table], version) {
			return fmt.Sprintf("kubespray %s has %s: to use that release, set KUBESPRAY_VERSION=%[1]s.", release.Tag, version)
		}
	}
	return fmt.Sprintf("No release of kubespray that kud supports has %s.", version)
}
