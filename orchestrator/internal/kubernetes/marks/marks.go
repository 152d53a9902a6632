// Package marks keeps track of the labels and taints that kubespray puts on a node, which it never takes off. It does no I/O.
package marks

import (
	"slices"
	"strings"
)

// Annotation holds a node's Marks, as JSON.
const Annotation = "kud/marks"

// SetAnnotation holds those of them that the node is known to have got. The others were only about to be set.
const SetAnnotation = "kud/marks-set"

// The variables that ask for them.
const (
	LabelsVariable = "node_labels"
	TaintsVariable = "node_taints"
)

// AreVariables reports whether names holds no other.
func AreVariables(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return name != LabelsVariable && name != TaintsVariable })
}

// Marks are labels as KEY=VALUE and taints as KEY=VALUE:EFFECT. Their JSON form is stored on nodes.
type Marks struct {
	Labels []string `json:"labels,omitempty"`
	Taints []string `json:"taints,omitempty"`
}

// Normal returns them sorted, once each and in one spelling. An item that ends in a hyphen has kubectl remove a mark, and is none.
func (m Marks) Normal() Marks {
	normal := func(items []string, spell func(string) string) (spelt []string) {
		for _, item := range strings.Fields(strings.Join(items, " ")) {
			if !strings.HasSuffix(item, "-") {
				spelt = append(spelt, spell(item))
			}
		}
		slices.Sort(spelt)
		return slices.Compact(spelt)
	}
	return Marks{normal(m.Labels, strings.TrimSpace), normal(m.Taints, func(taint string) string {
		if strings.Contains(taint, "=") {
			return taint
		}
		return strings.Replace(taint, ":", "=:", 1)
	})}
}

// With returns the marks of both.
func (m Marks) With(other Marks) Marks {
	return Marks{slices.Concat(m.Labels, other.Labels), slices.Concat(m.Taints, other.Taints)}.Normal()
}

// Without returns those that the other lacks.
func (m Marks) Without(other Marks) Marks {
	without := func(items, others []string) []string {
		return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
	}
	return Marks{without(m.Labels, other.Labels), without(m.Taints, other.Taints)}
}

// Lasting leaves out the taints that a controller takes off once the node is fit, such as Cilium's agent-not-ready.
func (m Marks) Lasting() Marks {
	m.Taints = slices.DeleteFunc(slices.Clone(m.Taints), func(taint string) bool {
		return strings.Contains(taint, "not-ready") || strings.Contains(taint, "uninitialized") || strings.Contains(taint, "startup")
	})
	return m
}

// All lists labels and taints alike.
func (m Marks) All() []string { return slices.Concat(m.Labels, m.Taints) }

// OfKubeadm returns what a control-plane node has, whatever the variables say.
func OfKubeadm(isWorker bool) Marks {
	const role = "node-role.kubernetes.io/control-plane="
	marks := Marks{Labels: []string{role, "node.kubernetes.io/exclude-from-external-load-balancers="}}
	if !isWorker {
		marks.Taints = []string{role + ":NoSchedule"}
	}
	return marks
}

// Named returns those that have the key of one of the others, and for a taint its effect.
func (m Marks) Named(others Marks) Marks {
	name := func(item string) string {
		key, value, _ := strings.Cut(item, "=")
		_, effect, _ := strings.Cut(value, ":")
		return key + ":" + effect
	}
	named := func(items, others []string) []string {
		return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
			return !slices.ContainsFunc(others, func(other string) bool { return name(other) == name(item) })
		})
	}
	return Marks{named(m.Labels, others.Labels), named(m.Taints, others.Taints)}.Normal()
}
