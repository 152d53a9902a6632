package kubespray

import (
	"bytes"
	"encoding/json"
	"slices"
)

// groupsOfKUD maps kubespray's groups to their spelling in KUD's time.
var groupsOfKUD = map[string]string{
	"kube_control_plane": "kube-master",
	"kube_node":          "kube-node",
	"calico_rr":          "calico-rr",
	"no_floating":        "no-floating",
}

// Groups returns an inventory that declares kubespray's groups as parents of
// the old ones. kubespray's own mapping happens at run time and leaves
// k8s_cluster empty for an old inventory.
func Groups() map[string]any {
	groups := map[string]any{"k8s_cluster": parentOf("kube_control_plane", "kube_node", "calico_rr")}
	for modern, old := range groupsOfKUD {
		groups[modern] = parentOf(old)
	}
	return groups
}

// OldGroups returns an inventory that fills the old groups from the modern
// ones, for KUD-era playbooks. It names hosts, since groups would form a cycle.
func OldGroups(members map[string][]string) map[string]any {
	groups := map[string]any{"k8s-cluster": map[string]any{"hosts": orderedSet(members["k8s_cluster"])}}
	for modern, old := range groupsOfKUD {
		groups[old] = map[string]any{"hosts": orderedSet(members[modern])}
	}
	return groups
}

func parentOf(children ...string) map[string]any {
	return map[string]any{"children": orderedSet(children)}
}

// orderedSet is a map without values, as a YAML inventory lists its members.
// It keeps its order: playbooks single out the first host of a group.
type orderedSet []string

func (s orderedSet) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(s))
	for i, name := range s {
		quoted, err := json.Marshal(name)
		if err != nil {
			return nil, err
		}
		members[i] = append(quoted, ":null"...)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}
