package files_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
)

type vars = map[string]any

// decoded reads the inside of a YAML flow map, with the types that Ansible's JSON gives.
func decoded(t *testing.T, text string) (values vars) {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &values))
	return values
}

var groupOfLetter = map[rune]string{
	'c': "kube_control_plane", 'e': "etcd", 'w': "kube_node", 'r': "calico_rr", 'u': "ungrouped", 'x': "kube_nodes", 'b': "bastion",
}

// clusterOf takes a word for each host, with a letter for each of its groups: "ce w" is
// n1 at 192.0.2.1 and n2 at 192.0.2.2. A host written as "name:w" has no address.
// own holds the variables of single hosts, by name.
func clusterOf(t *testing.T, hosts string, shared, own vars) (*inventory.Inventory, ansible.Outline) {
	t.Helper()
	hostVars, members := vars{}, map[string][]string{}
	for i, word := range strings.Fields(cmp.Or(hosts, "ce w")) {
		values := vars{}
		name, letters, named := strings.Cut(word, ":")
		if !named {
			name, letters = fmt.Sprint("n", i+1), word
			values["ansible_host"] = fmt.Sprint("192.0.2.", i+1)
		}
		maps.Copy(values, shared)
		single, _ := own[name].(vars)
		maps.Copy(values, single)
		hostVars[name] = values
		for _, letter := range letters {
			members[groupOfLetter[letter]] = append(members[groupOfLetter[letter]], name)
		}
	}
	groups, all := vars{"_meta": vars{"hostvars": hostVars}}, []string{"k8s_cluster"}
	for group, names := range members {
		groups[group], all = vars{"hosts": names}, append(all, group)
	}
	groups["all"], groups["k8s_cluster"] = vars{"children": all}, vars{"children": []string{"kube_control_plane", "kube_node", "calico_rr"}}

	listing, err := json.Marshal(groups)
	require.NoError(t, err)
	cluster, err := inventory.Parse(listing)
	require.NoError(t, err)
	outline, err := ansible.ParseOutline(listing, cluster)
	require.NoError(t, err)
	return cluster, outline
}
