package vars

import (
	"regexp"

	"kud/orchestrator/internal/driver/ansible/hostvars"
)

var prefixedVersion = regexp.MustCompile(`^v\d`)

// BareVersions is why kud passes a version in its own spelling.
const BareVersions = `kubespray wants versions without the "v"`

// SetComponentVersions takes the "v" off the versions that the user gives. They had one before kubespray v2.28.
func SetComponentVersions(set *Set) {
	for _, name := range set.in.Release.Facts().BareVersions {
		value, source := set.Own(name)
		if version, _ := hostvars.Literal(value); prefixedVersion.MatchString(version) {
			set.impose(name, version[1:], source, BareVersions)
		}
	}
}
