package change

import (
	"cmp"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/state"
)

// Removal is something that --prune takes out of the cluster.
type Removal struct {
	// Owner is an addon, the manifests, Terraform's machines or a component of the cloud.
	Owner string `json:"owner"`
	// Whole is set when the owner goes, and not only these objects of it.
	Whole   bool           `json:"whole"`
	Objects []manifest.Ref `json:"objects,omitempty"`
}

// IsMachine reports whether deleting an object deletes machines.
func IsMachine(ref manifest.Ref) bool { return ref.Kind == "MachineDeployment" }

// IsAddon reports whether an owner is an addon.
func IsAddon(owner string) bool {
	return !slices.Contains([]string{input.ManifestsOwner, input.MachinesOwner, cloud.SecretsName, cloud.ControllerName, cloud.CSIName},
		owner)
}

// Owner names, for people, what the cluster keeps track of under a name.
func Owner(name string) string {
	switch name {
	case input.ManifestsOwner:
		return "the set of manifests"
	case input.MachinesOwner:
		return "the output kubeone_workers"
	default:
		return addon.Title(name)
	}
}

func (r Removal) String() string {
	objects := make([]string, len(r.Objects))
	for i, ref := range r.Objects {
		objects[i] = "\n  " + ref.String()
	}
	switch {
	case !r.Whole:
		return "of " + Owner(r.Owner) + ":" + strings.Join(objects, "")
	case len(objects) == 0:
		return Owner(r.Owner)
	default:
		return Owner(r.Owner) + ", with:" + strings.Join(objects, "")
	}
}

// Removals goes by what the cluster showed, or else by what it held at the end of the last run.
func Removals(in *input.Input) (removals []Removal) {
	deployed := slices.Clone(in.Deployed)
	known := in.DroppedAddons()
	if len(in.Record.Manifests) > 0 {
		known = append(known, input.ManifestsOwner)
	}
	for _, name := range known {
		if !slices.ContainsFunc(deployed, func(d state.Deployed) bool { return d.Name == name }) {
			deployed = append(deployed, state.Deployed{Name: name})
		}
	}
	for _, d := range deployed {
		hasList, listed := in.Listing(d.Name)
		removal := Removal{Owner: d.Name, Whole: !listed, Objects: slices.Concat(d.Stale, d.Made)}
		if listed {
			removal.Objects = unlisted(in, d)
		}
		if removal.Objects = slices.DeleteFunc(removal.Objects, manifest.Ref.HoldsData); hasList &&
			(removal.Whole || len(removal.Objects) > 0) {
			removals = append(removals, removal)
		}
	}
	return removals
}

// unlisted returns the objects that a listed owner no longer has. An addon's new ones are known only once it is fetched.
func unlisted(in *input.Input, d state.Deployed) []manifest.Ref {
	all := slices.Concat(d.Stale, d.Made)
	switch d.Name {
	case input.ManifestsOwner:
		wanted := manifest.Set{}
		for _, ref := range in.ManifestObjects {
			// Only the cluster knows whether a kind has namespaces.
			bare, namespaced := ref, ref
			bare.Namespace, namespaced.Namespace = "", cmp.Or(ref.Namespace, "default")
			wanted.Add(bare, namespaced)
		}
		return slices.DeleteFunc(all, wanted.Has)
	case input.MachinesOwner:
		return slices.DeleteFunc(all, func(ref manifest.Ref) bool {
			return slices.Contains(input.WorkerSetNames(in.Config.Terraform), ref.Name)
		})
	default:
		return slices.Clone(d.Stale)
	}
}
