package fingerprint

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kud/inventory"
)

var (
	identifier = regexp.MustCompile(`[A-Za-z_]\w*`)
	lookup     = regexp.MustCompile(`\b(?:lookup|query|q)\(\s*['"](?:ansible\.builtin\.)?(env|file|template)['"]\s*,\s*['"]([^'"]+)['"]`)
	// besideInventory matches both {{ inventory_dir }}/a.crt and inventory_dir + '/a.crt'.
	besideInventory = regexp.MustCompile(`\binventory_dir *(?:\}\}|[+~] *['"])/([\w./-]*\w\.\w+)`)
	// What a run writes is no input of it: the next run would always differ.
	writtenByARun = regexp.MustCompile(`^(artifacts|credentials)/`)
	// A role from elsewhere, or a name that is put together, can read any variable.
	readsAnything = regexp.MustCompile(`\b(roles|include_role|import_role) *:|['".](vars|varnames)['"]`)
)

// controllerFiles are kubespray's variables that name files on the controller.
var controllerFiles = []string{"https_proxy_cert_file", "custom_cni_manifests", "cinder_cacert", "external_openstack_cacert"}

// Variables are the user's variables: the inventory's and the extra ones.
type Variables struct {
	Inventory *inventory.Inventory
	Extra     map[string]any
	// Dir is the inventory's folder.
	Dir string
	// Getenv gives a step's view of the environment.
	Getenv func(string) string

	// uses maps each variable to the names in its templates, and outside to what else its values lead to.
	uses    map[string]map[string]bool
	outside map[string]map[string]string
}

// steersTheRun reports whether a variable is about logging in or about verbosity.
func steersTheRun(name string) bool {
	return strings.HasPrefix(name, "ansible_") || name == "unsafe_show_logs"
}

// Kubespray hashes a checkout and the variables that it may read. Those are all
// but the ones that only an addon or a login is known to read.
func (v *Variables) Kubespray(checkout *Source, addons []*Source, own map[string]any) string {
	read := v.readBy(checkout, addons)
	return Of(checkout.files, own, v.values(read), v.groups(checkout, read), v.follow(own))
}

func (v *Variables) readBy(checkout *Source, addons []*Source) map[string]bool {
	v.index()
	elsewhere := v.closure(func(name string) bool {
		return steersTheRun(name) || slices.ContainsFunc(addons, func(addon *Source) bool { return addon.Mentions(name) })
	}, true)
	return v.closure(func(name string) bool { return !elsewhere[name] || checkout.Mentions(name) }, false)
}

// Addon hashes an addon's files, its values, and the variables that it may read.
func (v *Variables) Addon(source *Source, values map[string]any) string {
	v.index()
	anything, inValues := readsAnything.Match(source.text), map[string]bool{}
	eachText(values, func(text string) { namesIn(text, inValues) })
	logins := v.closure(func(name string) bool { return steersTheRun(name) && name != "ansible_host" }, true)
	read := v.closure(func(name string) bool { return (anything && !logins[name]) || inValues[name] || source.Mentions(name) }, false)
	return Of(source.files, values, v.values(read), v.groups(source, read), v.follow(values), v.follow(string(source.text)))
}

func (v *Variables) index() {
	if v.uses != nil {
		return
	}
	v.uses, v.outside = map[string]map[string]bool{}, map[string]map[string]string{}
	seen := map[[2]string]bool{}
	add := func(vars map[string]any) {
		for name, value := range vars {
			if v.uses[name] == nil {
				v.uses[name], v.outside[name] = map[string]bool{}, map[string]string{}
			}
			eachText(value, func(text string) {
				if key := [2]string{name, text}; !seen[key] {
					seen[key] = true
					namesIn(text, v.uses[name])
					v.followText(text, slices.Contains(controllerFiles, name), v.outside[name])
				}
			})
		}
	}
	add(v.Extra)
	for _, host := range v.Inventory.Hosts {
		add(host.Vars)
	}
}

// closure returns the variables that are wanted, and those that their templates use.
func (v *Variables) closure(wanted func(string) bool, withLogins bool) map[string]bool {
	set := map[string]bool{}
	var take func(name string)
	take = func(name string) {
		if uses, exists := v.uses[name]; exists && !set[name] && (withLogins || !steersTheRun(name) || name == "ansible_host") {
			set[name] = true
			for used := range uses {
				take(used)
			}
		}
	}
	for name := range v.uses {
		if (withLogins || !steersTheRun(name)) && wanted(name) {
			take(name)
		}
	}
	return set
}

func (v *Variables) values(read map[string]bool) []string {
	pick := func(vars map[string]any) map[string]any {
		picked := maps.Clone(vars)
		maps.DeleteFunc(picked, func(name string, _ any) bool { return !read[name] })
		if len(picked) == 0 {
			return nil
		}
		return picked
	}
	outside := map[string]string{}
	for name := range read {
		maps.Copy(outside, v.outside[name])
	}
	hashes := []string{Of(pick(v.Extra), outside)}
	for _, host := range v.Inventory.Hosts {
		hashes = append(hashes, Of(host.Name, host.Roles, pick(host.Vars)))
	}
	return hashes
}

// groups leaves out those that nothing names, and the bastion, which is a way to log in.
func (v *Variables) groups(source *Source, read map[string]bool) map[string][]string {
	groups := map[string][]string{}
	for group, hosts := range v.Inventory.Groups {
		named := source.Mentions(group)
		for name := range read {
			named = named || v.uses[name][group]
		}
		if named && len(hosts) > 0 && !slices.Contains([]string{"all", "ungrouped", "bastion"}, group) {
			groups[group] = hosts
		}
	}
	return groups
}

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

// followText hashes the environment variables and the controller's files that a value stands for.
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

func namesIn(text string, names map[string]bool) {
	if strings.Contains(text, "{{") || strings.Contains(text, "{%") {
		for _, name := range identifier.FindAllString(text, -1) {
			names[name] = true
		}
	}
}

func eachText(value any, visit func(string)) {
	switch value := value.(type) {
	case string:
		visit(value)
	case []any:
		for _, item := range value {
			eachText(item, visit)
		}
	case map[string]any:
		for _, item := range value {
			eachText(item, visit)
		}
	}
}
