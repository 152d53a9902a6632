package ansible

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kud/inventory"
)

// Outline is what an inventory holds besides the cluster's members.
type Outline struct {
	// Others are the hosts without a role, such as a bastion, sorted by name.
	Others []inventory.Host
	// Children has a key for every group, even an empty one.
	Children map[string][]string
	// Dir holds group_vars and host_vars. VariableFiles are their entries, such as "group_vars/all.yml".
	Dir           string
	VariableFiles []string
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

func listVariableFiles(dir string) (files []string) {
	for _, folder := range []string{"group_vars", "host_vars"} {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // neither is required
		for _, entry := range entries {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}
