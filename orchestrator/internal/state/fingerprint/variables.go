package fingerprint

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"kud/inventory"
)

var (
	identifier = regexp.MustCompile(`[A-Za-z_]\w*`)
	// A role from elsewhere, or a name that is put together, can read any variable.
	readsAnything = regexp.MustCompile(`\b(roles|include_role|import_role) *:|['".](vars|varnames)['"]`)
)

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
	// calling holds the variables that may call a lookup.
	calling map[string]bool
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
	read := v.readByAddon(source, values)
	return Of(source.files, values, v.values(read), v.groups(source, read), v.follow(values), v.follow(string(source.text)))
}

func (v *Variables) readByAddon(source *Source, values map[string]any) map[string]bool {
	v.index()
	anything, inValues := readsAnything.Match(source.text), map[string]bool{}
	eachText(values, func(text string) { namesIn(text, inValues) })
	logins := v.closure(func(name string) bool { return steersTheRun(name) && name != "ansible_host" }, true)
	return v.closure(func(name string) bool { return (anything && !logins[name]) || inValues[name] || source.Mentions(name) }, false)
}

func (v *Variables) index() {
	if v.uses != nil {
		return
	}
	v.uses, v.outside, v.calling = map[string]map[string]bool{}, map[string]map[string]string{}, map[string]bool{}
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
					v.calling[name] = v.calling[name] || holdsLookup(text)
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
