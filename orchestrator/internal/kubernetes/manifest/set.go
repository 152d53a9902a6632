package manifest

import (
	"path"
	"slices"
)

// Set holds objects by name. An object is the same in every version of its API.
type Set map[Ref]bool

// Unversioned returns what all versions of an object's API have in common.
func (r Ref) Unversioned() Ref {
	r.APIVersion = path.Dir(r.APIVersion)
	return r
}

// SetOf returns the objects of a list.
func SetOf(refs []Ref) Set {
	set := Set{}
	set.Add(refs...)
	return set
}

// Add puts objects in.
func (s Set) Add(refs ...Ref) {
	for _, ref := range refs {
		s[ref.Unversioned()] = true
	}
}

// Has reports whether an object is in.
func (s Set) Has(ref Ref) bool { return s[ref.Unversioned()] }

// IsWorkload reports whether an object keeps pods running.
func (r Ref) IsWorkload() bool {
	return path.Dir(r.APIVersion) == "apps" && slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet"}, r.Kind)
}

// HoldsData reports whether deleting an object would take the user's own objects with it. kud leaves such objects.
func (r Ref) HoldsData() bool { return r.Kind == Namespace || r.Kind == Definition }
