package render

import (
	"encoding/json"
	"maps"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
)

// personal holds the variables in which hosts may differ and still be rendered as one. The rules on addresses read each host's.
var personal = []string{
	"ansible_host", "ansible_ssh_host", "ansible_port", "ansible_ssh_port", "ansible_ssh_private_key_file", "ansible_private_key_file",
	"ip", "ip6", "access_ip", "access_ip6", "etcd_member_name", "group_names",
}

// class is a host that is rendered, and those that it stands for.
type class struct {
	Host  string   `json:"host"`
	Alike []string `json:"alike"`
}

func classify(hosts *inventory.Inventory, everyHost bool) (classes []class) {
	// kubespray gives the first host of these groups work of its own.
	var firsts []string
	for _, role := range []inventory.Role{inventory.ControlPlane, inventory.Etcd} {
		names := hosts.Names(role)
		firsts = append(firsts, names[:min(1, len(names))]...)
	}
	position := map[string]int{}
	for _, host := range hosts.Hosts {
		key := host.Name
		if !everyHost && !slices.Contains(firsts, host.Name) {
			key = likeness(host, slices.Contains(hosts.Groups["calico_rr"], host.Name))
		}
		if i, known := position[key]; known {
			classes[i].Alike = append(classes[i].Alike, host.Name)
		} else {
			position[key], classes = len(classes), append(classes, class{Host: host.Name})
		}
	}
	return classes
}

func likeness(host inventory.Host, isReflector bool) string {
	vars := maps.Clone(host.Vars)
	for _, name := range personal {
		switch value := vars[name].(type) {
		case float64:
			vars[name] = 0
		case string:
			if !ansible.IsTemplate(value) {
				vars[name] = ""
			}
		}
	}
	key, _ := json.Marshal([]any{host.Roles, isReflector, vars}) // they were decoded from JSON
	return string(key)
}
