package kubespray

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"kud/orchestrator/internal/finding"
)

var galaxyVersion = regexp.MustCompile(`(?m)^version:\s*["']?([^\s"']+)`)

// Inspect returns the release of the checkout in dir.
func Inspect(dir string, found *finding.Findings) Release {
	// Ansible passes over a missing ansible.cfg in silence, and then finds no role.
	for _, name := range []string{"cluster.yml", "ansible.cfg"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			found.Refuse("kubespray-dir", fmt.Sprintf("KUBESPRAY_DIR is no kubespray checkout: %v", err),
				"Point it to the folder that holds cluster.yml, or unset it to have kubespray fetched.")
			return Release{}
		}
	}
	release := Release{Tag: "unknown"}
	galaxy, _ := os.ReadFile(filepath.Join(dir, "galaxy.yml")) // without it, the release is unknown
	if match := galaxyVersion.FindSubmatch(galaxy); match != nil {
		release = Lookup(string(match[1]))
	}
	if !release.Known() {
		found.Add(finding.Warning, "kubespray-version",
			fmt.Sprintf("the kubespray in %s (%s) is no release that kud was tested with", dir, release.Tag),
			"kud runs it as it is, and checks no version against it.")
	}
	return release
}
