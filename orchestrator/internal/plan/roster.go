package plan

import (
	"slices"
	"strings"
)

// Node is one that the API server lists.
type Node struct {
	Name, Machine, Version        string
	Addresses                     []string
	Ready, Cordoned, ControlPlane bool
}

// EtcdMember is one that etcd lists.
type EtcdMember struct {
	ID, Peer string
	Healthy  bool
	// Unstarted is set from when it is added until it first runs.
	Unstarted bool
}

func (m EtcdMember) address() string {
	return hostOf(m.Peer[strings.LastIndex(m.Peer, "/")+1:])
}

// hostOf takes the port off an address.
func hostOf(address string) string {
	if i := strings.LastIndex(address, ":"); i >= 0 {
		address = address[:i]
	}
	return strings.Trim(address, "[]")
}

// Roster is who is in the cluster, from playbooks/files/members.sh. A list is empty when nothing answered.
type Roster struct {
	Nodes []Node
	Etcd  []EtcdMember
	// Record is kud's own, as the cluster keeps it, in base64.
	Record string
}

// add takes one report, and says whether it was of the roster.
func (r *Roster) add(name, value string) bool {
	fields := append(strings.Split(value, "|"), make([]string, 5)...)
	switch name {
	case "node":
		r.Nodes = append(r.Nodes, Node{
			Name: fields[0], Machine: fields[1], Version: strings.TrimPrefix(fields[2], "v"),
			Ready: fields[3] == "True", Cordoned: fields[4] == "true", Addresses: strings.Fields(fields[5]),
		})
	case "control-plane":
		if i := slices.IndexFunc(r.Nodes, func(node Node) bool { return node.Name == value }); i >= 0 {
			r.Nodes[i].ControlPlane = true
		}
	case "etcd-member":
		r.Etcd = append(r.Etcd, EtcdMember{ID: fields[0], Peer: fields[1], Healthy: fields[2] == "healthy", Unstarted: fields[2] == "unstarted"})
	case "record":
		r.Record = value
	default:
		return false
	}
	return true
}

// complete takes from another host's roster what this one lacks.
func (r *Roster) complete(other Roster) {
	if len(r.Nodes) == 0 {
		r.Nodes, r.Record = other.Nodes, other.Record
	}
	if len(r.Etcd) == 0 {
		r.Etcd = other.Etcd
	}
}

// Cordoned names the nodes that take no new pods.
func (r *Roster) Cordoned() (names []string) {
	for _, node := range r.Nodes {
		if node.Cordoned {
			names = append(names, node.Name)
		}
	}
	return names
}

// EtcdFault names a member that is down in a host's report, or returns "".
func EtcdFault(report map[string][]string) string {
	var roster Roster
	for _, member := range report["etcd-member"] {
		roster.add("etcd-member", member)
	}
	if i := slices.IndexFunc(roster.Etcd, func(member EtcdMember) bool { return !member.Healthy }); i >= 0 {
		return "etcd's member at " + roster.Etcd[i].address() + " is down"
	}
	return ""
}
