package fingerprint

import (
	"path/filepath"
	"regexp"
	"slices"
)

// This is how version 1 of the fingerprints guessed at lookups. Stored journals depend on it, so it must not change,
// not even to guess better. What Ansible evaluates comes on top of it, through Baseline.

var (
	lookup = regexp.MustCompile(`\b(?:lookup|query|q)\(\s*['"](?:ansible\.builtin\.)?(env|file|template)['"]\s*,\s*['"]([^'"]+)['"]`)
	// besideInventory matches both {{ inventory_dir }}/a.crt and inventory_dir + '/a.crt'.
	besideInventory = regexp.MustCompile(`\binventory_dir *(?:\}\}|[+~] *['"])/([\w./-]*\w\.\w+)`)
	// What a run writes is no input of it: the next run would always differ.
	writtenByARun = regexp.MustCompile(`^(artifacts|credentials)/`)
)

// controllerFiles are kubespray's variables that name files on the controller.
var controllerFiles = []string{"https_proxy_cert_file", "custom_cni_manifests", "cinder_cacert", "external_openstack_cacert"}

func (v *Variables) follow(value any) map[string]string {
	outside := map[string]string{}
	vars, isMap := value.(map[string]any)
	if !isMap {
		vars = map[string]any{"": value}
	}
	for name, value := range vars {
		eachText(value, func(text string) { v.followText(text, slices.Contains(controllerFiles, name), outside) })
	}
	return outside
}

// followText hashes the environment variables and the control node's files that a value stands for.
func (v *Variables) followText(text string, isFile bool, outside map[string]string) {
	for _, match := range besideInventory.FindAllStringSubmatch(text, -1) {
		if !writtenByARun.MatchString(match[1]) {
			outside[match[1]] = Path(filepath.Join(v.Dir, match[1]))
		}
	}
	if isFile && filepath.IsAbs(text) {
		outside[text] = Path(text)
	}
	for _, match := range lookup.FindAllStringSubmatch(text, -1) {
		if match[1] == "env" {
			outside["$"+match[2]] = v.Getenv(match[2])
		} else if filepath.IsAbs(match[2]) {
			outside[match[2]] = Path(match[2])
		}
	}
}
