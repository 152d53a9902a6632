// Package kubespray holds what kud knows about kubespray's releases and variables.
package kubespray

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/finding"
)

// Repository is where the releases are fetched from.
const Repository = "https://github.com/kubernetes-sigs/kubespray.git"

// Release is one kubespray release. One that kud does not know has only a tag.
type Release struct {
	Tag    string
	Commit string
	// AnsibleFrom and AnsibleBelow bound ansible-core.
	AnsibleFrom, AnsibleBelow string
	// Pythons can run that Ansible, the preferred one first.
	Pythons []string
	// KubeOldest and KubeDefault bound kube_version.
	KubeOldest, KubeDefault string
	// BrokenNoProxy marks a release whose generated no_proxy is a list of characters.
	BrokenNoProxy bool
	// BalancerName is the default of apiserver_loadbalancer_domain_name, where that is not the address.
	BalancerName string
	// AssertsChecksums marks a release that refuses a kube_version outside its tables, even with checksums of the user's.
	AssertsChecksums bool
	// Tuning is nil for a release on which no optimization is verified.
	Tuning *Tuning
}

// Releases are the supported releases, the default first.
var Releases = []Release{
	{
		Tag: "v2.31.0", Commit: "1c9add48975060f45396b34d8e022c30d7f80dab",
		AnsibleFrom: "2.18.0", AnsibleBelow: "2.19.0", Pythons: []string{"3.13", "3.12", "3.11"},
		KubeOldest: "1.33.0", KubeDefault: "1.35.4", AssertsChecksums: true, Tuning: tuningOf2_29,
	},
	{
		Tag: "v2.30.0", Commit: "f4ccdb5e72395eaf9f3444056ebd1a6625ddb89a",
		AnsibleFrom: "2.17.3", AnsibleBelow: "2.18.0", Pythons: []string{"3.12", "3.11", "3.10"},
		KubeOldest: "1.32.0", KubeDefault: "1.34.3", BrokenNoProxy: true, Tuning: tuningOf2_29,
	},
	{
		Tag: "v2.29.1", Commit: "0c6a29553f90c55cba5e0e359470321dc7cf7d29",
		AnsibleFrom: "2.17.3", AnsibleBelow: "2.18.0", Pythons: []string{"3.12", "3.11", "3.10"},
		KubeOldest: "1.31.0", KubeDefault: "1.33.7", BalancerName: "lb-apiserver.kubernetes.local", Tuning: tuningOf2_29,
	},
}

// tagsOfKUD are the values that KUD gave KUBESPRAY_VERSION.
var tagsOfKUD = []string{"v2.14.1", "v2.16.0"}

// HasAnsibleBelow reports whether the release is known to run only on an ansible-core below that version.
func (r Release) HasAnsibleBelow(version string) bool {
	return r.Known() && !semver.MustParse(r.AnsibleBelow).GreaterThan(semver.MustParse(version))
}

// Known reports whether kud has this release in its table.
func (r Release) Known() bool { return r.Commit != "" }

// Lookup returns the release of a version, with or without its "v".
func Lookup(version string) Release {
	tag := "v" + strings.TrimPrefix(version, "v")
	if i := slices.IndexFunc(Releases, func(r Release) bool { return r.Tag == tag }); i >= 0 {
		return Releases[i]
	}
	return Release{Tag: tag}
}

// Choose returns the release to fetch: the one asked for, else the one that the
// cluster was installed with, else the default.
func Choose(asked, recorded string, found *finding.Findings) Release {
	if asked != "" && slices.Contains(tagsOfKUD, Lookup(asked).Tag) {
		found.Add(finding.Notice, "kubespray-version",
			fmt.Sprintf("KUBESPRAY_VERSION=%s is KUD's stock value and counts as unset", asked), "")
		asked = ""
	}
	var release Release
	switch {
	case asked != "":
		release = Lookup(asked)
	case recorded != "":
		release = Lookup(recorded)
	default:
		return Releases[0]
	}
	if !release.Known() {
		found.Refuse("kubespray-version", fmt.Sprintf("kud cannot fetch kubespray %s", release.Tag),
			fmt.Sprintf("Set KUBESPRAY_VERSION to one of %s, or KUBESPRAY_DIR to a checkout.", strings.Join(Tags(), ", ")))
	}
	return release
}

// Tags lists the supported releases.
func Tags() []string {
	tags := make([]string, len(Releases))
	for i, release := range Releases {
		tags[i] = release.Tag
	}
	return tags
}

// ForKubernetes returns the oldest release that installs a version: the one that would change least on a cluster that has it.
func ForKubernetes(version string) Release {
	if running, err := semver.NewVersion(version); err == nil {
		for _, release := range slices.Backward(Releases) {
			if !running.GreaterThan(semver.MustParse(release.KubeDefault)) {
				return release
			}
		}
	}
	return Releases[0]
}
