package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/state"
)

// PruneHint says what to do about something that is no longer wanted.
const PruneHint = "It stays installed. Give --prune to remove it."

// ListAddonsHint says how to prune addons in a run that has no list of them.
const ListAddonsHint = "List those to keep. To keep none, give --addons= or addons: []."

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
	return !slices.Contains([]string{Manifests, Machines, cloud.SecretsName, cloud.ControllerName, cloud.CSIName}, owner)
}

// Owner names, for people, what the cluster keeps track of under a name.
func Owner(name string) string {
	switch name {
	case Manifests:
		return "the set of manifests"
	case Machines:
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

// Listing says whether this run has a list of an owner's kind, and whether the owner is in it.
// Without such a list, the owner is someone else's concern.
func (in *Input) Listing(owner string) (hasList, listed bool) {
	switch owner {
	case Manifests:
		return in.Config.Manifests != nil, len(in.Config.Manifests) > 0
	case Machines:
		return in.Config.Terraform.Source != "", len(in.Config.Terraform.Workers) > 0
	// Nodes and volumes depend on these, so they never go whole. A driver that is no longer listed reads its Secret.
	case cloud.SecretsName:
		return false, true
	case cloud.ControllerName, cloud.CSIName:
		return in.Cloud != nil, true
	default:
		return in.Config.Addons != nil, slices.Contains(in.AddonNames(), owner)
	}
}

// removals goes by what the cluster showed, or else by what it held at the end of the last run.
func (in *Input) removals() (removals []Removal) {
	deployed := slices.Clone(in.Deployed)
	known := in.DroppedAddons()
	if len(in.Record.Manifests) > 0 {
		known = append(known, Manifests)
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
			removal.Objects = in.unlisted(d)
		}
		if removal.Objects = slices.DeleteFunc(removal.Objects, manifest.Ref.HoldsData); hasList && (removal.Whole || len(removal.Objects) > 0) {
			removals = append(removals, removal)
		}
	}
	return removals
}

// unlisted returns the objects that a listed owner no longer has. An addon's new ones are known only once it is fetched.
func (in *Input) unlisted(d state.Deployed) []manifest.Ref {
	all := slices.Concat(d.Stale, d.Made)
	switch d.Name {
	case Manifests:
		wanted := manifest.Set{}
		for _, ref := range in.ManifestObjects {
			// Only the cluster knows whether a kind has namespaces.
			bare, namespaced := ref, ref
			bare.Namespace, namespaced.Namespace = "", cmp.Or(ref.Namespace, "default")
			wanted.Add(bare, namespaced)
		}
		return slices.DeleteFunc(all, wanted.Has)
	case Machines:
		return slices.DeleteFunc(all, func(ref manifest.Ref) bool { return slices.Contains(workerSetNames(in.Config.Terraform), ref.Name) })
	default:
		return slices.Clone(d.Stale)
	}
}

func (p *planner) listPruneStep() {
	if !p.Config.Prune {
		return
	}
	step := Step{Name: Prune, Log: "prune.log", Description: "remove what is no longer listed", Confirmation: OnTerminal}
	if p.living {
		p.plan.Change.Removals = p.removals()
	}
	var addons []string
	for _, removal := range p.plan.Change.Removals {
		step.Impact += "\n" + removal.String()
		if removal.Whole && IsAddon(removal.Owner) {
			addons = append(addons, removal.Owner)
		}
		if slices.ContainsFunc(removal.Objects, IsMachine) {
			step.Confirmation = Required
		}
	}
	switch {
	case step.Impact == "":
		step.Confirmation = Required
	case step.Confirmation == Required:
		step.Impact = "it removes these, and with a MachineDeployment all its machines:" + step.Impact
	default:
		step.Impact = "it removes:" + step.Impact
	}
	step.Description = strings.TrimSpace(fmt.Sprint(step.Description, " ", strings.Join(addons, ", ")))
	p.add(step)
}
