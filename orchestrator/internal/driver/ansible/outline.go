package ansible

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kud/inventory"
)

// Outline is what an inventory holds besides the cluster's members.
type Outline struct {
	// Others are the hosts without a role, such as a bastion, sorted by name.
	Others []inventory.Host
	// Children has a key for every group, even an empty one.
	Children map[string][]string
	// Dirs hold group_vars and host_vars, one for each inventory. VariableFiles are the paths of the files and folders in those.
	Dirs          []string
	VariableFiles []string
	// Ungrouped holds the names of the variables in each entry of group_vars that is named like no group.
	Ungrouped map[string][]string
}

// VariableExtensions are tried in this order. Ansible reads only the first that it finds for a group or host.
var VariableExtensions = []string{"", ".yml", ".yaml", ".json"}

// ParseOutline reads the output of `ansible-inventory --list`, whose members are those of cluster.
func ParseOutline(listing []byte, cluster *inventory.Inventory) (Outline, error) {
	var groups map[string]struct {
		Children []string
		Hostvars map[string]json.RawMessage
	}
	if err := json.Unmarshal(listing, &groups); err != nil {
		return Outline{}, err
	}
	vars := groups["_meta"].Hostvars
	delete(groups, "_meta")

	outline := Outline{Children: map[string][]string{}}
	for name, group := range groups {
		outline.Children[name] = group.Children
		// An empty group is listed only as a child.
		for _, child := range group.Children {
			outline.Children[child] = groups[child].Children
		}
	}
	others := map[string]bool{}
	for _, name := range cluster.Groups["all"] {
		others[name] = true
	}
	for _, member := range cluster.Hosts {
		delete(others, member.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		other := inventory.Host{Name: name}
		if raw, ok := vars[name]; ok {
			if err := json.Unmarshal(raw, &other.Vars); err != nil {
				return Outline{}, err
			}
		}
		outline.Others = append(outline.Others, other)
	}
	return outline, nil
}

// listVariableFiles follows links, as Ansible does.
func listVariableFiles(dirs []string) (files []string) {
	seen := map[string]bool{}
	var list func(dir string)
	list = func(dir string) {
		target, err := filepath.EvalSymlinks(dir)
		if err != nil || seen[target] {
			return
		}
		seen[target] = true
		entries, _ := os.ReadDir(dir) // a link may lead to a file
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !strings.HasPrefix(entry.Name(), ".") {
				if files = append(files, path); !entry.Type().IsRegular() {
					list(path)
				}
			}
		}
	}
	for _, dir := range dirs {
		list(filepath.Join(dir, "group_vars"))
		list(filepath.Join(dir, "host_vars"))
	}
	return files
}
