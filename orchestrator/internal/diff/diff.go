// Package diff describes how a running cluster differs from what is asked for. It does no I/O.
package diff

import (
	"cmp"
	"slices"
	"strings"
)

// Cause says where a difference comes from.
type Cause string

// The causes.
const (
	// Config is a change to what is asked for.
	Config Cause = "config"
	// Drift is a change that someone has made to the cluster by hand.
	Drift Cause = "drift"
)

// Kind says what a target is.
type Kind string

// The kinds, in the order in which they are shown.
const (
	Variable Kind = "variable"
	Host     Kind = "host"
	File     Kind = "file"
	Object   Kind = "object"
	Node     Kind = "node"
	// Task is work of which kud can tell only that it will be done, such as an addon's playbook.
	Task Kind = "task"
)

var kinds = []Kind{Variable, Host, File, Object, Node, Task}

// Change is one difference. Its JSON form is a released interface, and holds no secret.
type Change struct {
	Kind Kind `json:"kind"`
	// Host is empty for what holds for all hosts, and for an object.
	Host   string `json:"host,omitempty"`
	Target string `json:"target"`
	Cause  Cause  `json:"cause"`
	// Diff is a unified diff, from what is there to what apply would leave.
	Diff string `json:"diff"`
	// Restarts names the services, static pods and workloads that restart for it.
	Restarts []string `json:"restarts"`
	// Drains is set when the host is drained first.
	Drains bool   `json:"drains,omitempty"`
	Note   string `json:"note,omitempty"`
}

// Changes is a list of them.
type Changes []Change

// Sorted returns them kind by kind and target by target, and never nil.
func (c Changes) Sorted() Changes {
	sorted := append(Changes{}, c...)
	slices.SortStableFunc(sorted, func(a, b Change) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), strings.Compare(a.Target, b.Target))
	})
	for i := range sorted {
		sorted[i].Restarts = append([]string{}, sorted[i].Restarts...)
	}
	return sorted
}

// Of returns those with a cause.
func (c Changes) Of(cause Cause) Changes {
	return slices.DeleteFunc(slices.Clone(c), func(change Change) bool { return change.Cause != cause })
}

// Group is a change that some hosts have in common. The lines around it are those of the first.
type Group struct {
	Change
	Hosts []string
}

// Grouped joins the changes that add and remove the same lines on different hosts.
func (c Changes) Grouped() (groups []Group) {
	position := map[string]int{}
	for _, change := range c {
		key := strings.Join(append([]string{string(change.Kind), change.Target, string(change.Cause), change.Note, edits(change.Diff)}, change.Restarts...), "\x00")
		i, known := position[key]
		if !known || change.Host == "" {
			i, groups = len(groups), append(groups, Group{Change: change})
		}
		if position[key] = i; change.Host != "" {
			groups[i].Hosts = append(groups[i].Hosts, change.Host)
		}
	}
	return groups
}

func edits(unified string) string {
	var edited strings.Builder
	for line := range strings.Lines(unified) {
		if line[0] == '+' || line[0] == '-' {
			edited.WriteString(line)
		}
	}
	return edited.String()
}

// Restart is a component, and the hosts on which it restarts. A workload has none.
type Restart struct {
	Component string   `json:"component"`
	Hosts     []string `json:"hosts,omitempty"`
}

// Restarts lists each component once.
func (c Changes) Restarts() []Restart {
	restarts, seen := []Restart{}, map[[2]string]bool{}
	for _, change := range c {
		for _, component := range change.Restarts {
			i := slices.IndexFunc(restarts, func(r Restart) bool { return r.Component == component })
			if i < 0 {
				i, restarts = len(restarts), append(restarts, Restart{Component: component})
			}
			if key := [2]string{component, change.Host}; change.Host != "" && !seen[key] {
				seen[key], restarts[i].Hosts = true, append(restarts[i].Hosts, change.Host)
			}
		}
	}
	return restarts
}

// Drained lists the hosts that are drained.
func (c Changes) Drained() (hosts []string) {
	for _, change := range c {
		if change.Drains && !slices.Contains(hosts, change.Host) {
			hosts = append(hosts, change.Host)
		}
	}
	return hosts
}
