package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

var (
	groupFields = strings.Fields(`public_address private_address ipv6_addresses hostnames operating_system labels annotations kubelet
		ssh_user ssh_port ssh_private_key_file ssh_cert_file ssh_agent_socket ssh_hosts_keys
		bastion bastion_port bastion_user bastion_host_key bastion_private_key_file`)
	controlPlaneFields = strings.Fields(`cluster_name cloud_provider leader_ip untaint network_id vapp_name storage_profile`)
)

var (
	// hostName leaves out the brackets and colons in which Ansible sees ranges and ports.
	hostName = regexp.MustCompile(`^\w[\w.-]{0,252}$`)
	nonWord  = regexp.MustCompile(`\W`)
	// ansibleNames mean something else than a node to Ansible, to kubespray or to kud.
	ansibleNames = []string{"all", "ungrouped", "bastion", "etcd", "kube-master", "kube-node"}
)

// host is a member of a group.
type host struct {
	config.Host
	config.Machine
	// at is where its name or address stands.
	at              value
	public, private string
}

func (r *reader) readHosts(controlPlane, staticWorkers value) {
	hosts := r.controlPlane(controlPlane)
	groups := staticWorkers.members()
	for _, name := range groups.names() {
		hosts = append(hosts,
			r.group(groups.get(name).fields(groupFields...), "kube_node", "terraform_"+nonWord.ReplaceAllString(name, "_"))...)
	}
	shareBastionKeys(hosts)

	r.cfg.File.Hosts, r.cfg.Terraform.Machines = nil, map[string]config.Machine{}
	places := map[string]string{}
	for _, h := range hosts {
		if first, twice := places[h.Name]; twice {
			h.at.refuse(fmt.Sprintf("is the host %s, as %s is", h.Name, first),
				"List each host once. For a control plane that runs pods too, set untaint.")
		}
		places[h.Name] = h.at.path
		r.cfg.File.Hosts, r.cfg.Terraform.Machines[h.Name] = append(r.cfg.File.Hosts, h.Host), h.Machine
	}
}

func (r *reader) controlPlane(output value) []host {
	faults := len(r.found)
	fields := output.fields("control_plane").get("control_plane").fields(slices.Concat(groupFields, controlPlaneFields)...)
	terraform := &r.cfg.Terraform
	terraform.ClusterName, terraform.NetworkID = fields.get("cluster_name").text(), fields.get("network_id").text()
	if provider := fields.get("cloud_provider").text(); provider != "none" {
		terraform.Provider = provider
	}
	if name := terraform.ClusterName; name != "" && r.cfg.Name == "" && !config.SafeName(name) {
		fields.get("cluster_name").refuse("is no safe folder name", "Give the cluster another with --name.")
	}

	groups := []string{"etcd", "kube_control_plane"}
	if fields.get("untaint").truth() {
		groups = append(groups, "kube_node")
	}
	hosts := r.group(fields, groups...)
	if len(hosts) == 0 && len(r.found) == faults {
		fields.refuse("has no host", "Give it public_address or private_address.")
	}
	if leader := fields.get("leader_ip").address(); leader != "" && len(hosts) > 0 {
		i := slices.IndexFunc(hosts, func(h host) bool { return h.public == leader || h.private == leader })
		if i < 0 {
			fields.get("leader_ip").refuse("is "+leader+", which no control-plane host has", "Give one of their addresses, or remove it.")
			return hosts
		}
		hosts = slices.Concat(hosts[i:i+1], hosts[:i], hosts[i+1:])
	}
	return hosts
}

// group pairs a group's lists by index.
func (r *reader) group(fields object, groups ...string) (hosts []host) {
	counted := "public_address"
	if fields.get(counted).unset() {
		counted = "private_address"
	}
	addresses := fields.get(counted).items()
	column := func(name string, lostHosts bool) []value {
		if name == counted {
			return addresses
		}
		return pair(fields.get(name), len(addresses), counted, lostHosts)
	}
	public, private, names := column("public_address", true), column("private_address", true), column("hostnames", true)
	ipv6, keys := column("ipv6_addresses", false), column("ssh_hosts_keys", false)

	shared := map[string]config.Variable{}
	machine := r.login(fields, shared)
	machine.RemovedLabels, machine.Annotations = r.labels(fields.get("labels"), shared), fields.get("annotations").texts()
	r.kubelet(fields.get("kubelet"), shared)

	for i, at := range addresses {
		h := host{Machine: machine, at: at, public: public[i].address(), private: private[i].address()}
		if h.public+h.private == "" {
			if public[i].unset() && private[i].unset() {
				at.refuse("is empty, and the host has no other address", "If the machine is stopped, start it, and run `terraform apply`.")
			}
			continue
		}
		h.Vars, h.HostKey = maps.Clone(shared), keys[i].hostKey()
		h.Vars["ansible_host"] = r.variable(at, cmp.Or(h.public, h.private))
		if own := cmp.Or(h.private, h.public); isIP(own) {
			h.Vars["ip"] = r.variable(firstSet(private[i], public[i]), own)
		}
		if all := ipv6[i].items(); len(all) > 0 && !all[0].unset() {
			h.Vars["ip6"] = r.variable(all[0], all[0].address())
		}
		h.name(names[i])
		h.Groups, h.File, h.Line = groups, r.name, h.at.line()
		hosts = append(hosts, h)
	}
	return hosts
}

// pair returns an item of a list for each host. With lostHosts, a further item stands for a host that would be left out.
func pair(list value, hosts int, counted string, lostHosts bool) []value {
	items := list.items()
	if len(items) > 0 && len(items) != hosts {
		severity := finding.Warning
		if len(items) > hosts && lostHosts {
			severity = finding.Error
		}
		list.r.report(severity, list, fmt.Sprintf("has a length of %d, and %s of %d", len(items), counted, hosts),
			`The lists pair by index. Write "" where a host has none.`)
	}
	for len(items) < hosts {
		items = append(items, value{r: list.r})
	}
	return items
}

func firstSet(first, second value) value {
	if first.unset() {
		return second
	}
	return first
}

// name goes by the address where there is none: a number would shift when an earlier host goes.
func (h *host) name(given value) {
	h.Name = strings.ToLower(given.text())
	switch address := strings.ToLower(cmp.Or(h.private, h.public)); {
	case h.Name != "":
		h.at = given
		if !hostName.MatchString(h.Name) || slices.Contains(ansibleNames, h.Name) {
			given.refuse("is no name for a host",
				"Use letters, digits, hyphens and dots, and none of "+strings.Join(ansibleNames, ", ")+".")
		}
	case isIP(address):
		h.Name, h.Unnamed = strings.TrimRight("node-"+nonWord.ReplaceAllString(address, "-"), "-"), true
	default:
		h.Name, h.Unnamed = address, true
	}
}

func isIP(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Zone() == ""
}

func isAddress(text string) bool { return isIP(text) || hostName.MatchString(text) }

func (v value) address() string {
	text := v.text()
	if text != "" && !isAddress(text) {
		v.refuse("is no IP address or host name", "Write it alone, with no user, port or prefix length.")
		return ""
	}
	return text
}

func (r *reader) readEtcdVolumes(output value) {
	volumes, hosts := output.members(), r.cfg.File.Hosts
	var members []string
	for _, h := range hosts {
		if slices.Contains(h.Groups, "etcd") {
			members = append(members, h.Name)
		}
	}
	for _, name := range volumes.names() {
		// The control plane comes first among the hosts.
		if i := slices.Index(members, strings.ToLower(name)); i >= 0 {
			hosts[i].EtcdVolumeID = volumes.get(name).text()
		} else if len(members) > 0 {
			volumes.get(name).refuse("names no control-plane host", "They are "+strings.Join(members, ", ")+".")
		}
	}
}
