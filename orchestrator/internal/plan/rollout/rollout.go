// Package rollout works out what a change does to each running host, and the smallest run of kubespray that makes it.
package rollout

import (
	"slices"

	"kud/orchestrator/internal/kubernetes/component"
)

// Edit is what changes on one host, and can be undone there.
type Edit struct {
	Host string
	// Places are those of kubespray's tasks to run.
	Places []string
	// Writes holds the files that these write whole, with the SHA-256 that each is to have, or "" where kud cannot tell.
	Writes map[string]string
	// Touches holds other files that they may change.
	Touches []string
	// Unmanaged holds those that kubespray no longer writes. They stay, and are no longer compared.
	Unmanaged []string
	// Restores holds the files that get back kud's copy, and Removes those that go.
	Restores, Removes []string
	// Restarts names services and static pods.
	Restarts []string
	// Discards holds the kubelet's state that does not fit its new settings. The host is drained for that.
	Discards []string
}

// IsEmpty reports whether the host is left alone.
func (e Edit) IsEmpty() bool {
	return len(e.Places)+len(e.Restores)+len(e.Removes)+len(e.Restarts) == 0
}

// Restart adds components, and those that go down with them.
func (e *Edit) Restart(names ...string) {
	e.Restarts = component.WithFollowers(slices.Concat(e.Restarts, names))
}

// Run is the smallest run: those of cluster.yml's tasks that read the changed variables. Its JSON form is a released interface.
type Run struct {
	Roles []string `json:"roles"`
	Hosts []string `json:"hosts"`

	// Edits is empty until the hosts have been looked at.
	Edits []Edit `json:"-"`
	// ObjectPlaces are those of the tasks that change objects, which run on ObjectHosts once all edits are made.
	ObjectPlaces, ObjectHosts []string `json:"-"`
	// ChangesKubeadm is set when kubeadm's configuration is among the files.
	ChangesKubeadm bool `json:"-"`
	// ChangesPods is set when it may change how pods start, or how they reach each other.
	ChangesPods bool `json:"-"`
	// ChangesRuntime is set when the container runtime restarts.
	ChangesRuntime bool `json:"-"`
}

// defaultShare is the part of the workers that change at a time, as in kubespray's upgrades.
const defaultShare = 5

// Waves cuts edits into those that are made together: one server at a time, and then the workers in batches.
// serial is their size, or 0 for a fifth of all workers.
func Waves(edits []Edit, servers []string, workers, serial int) (waves [][]Edit) {
	var rest []Edit
	for _, edit := range edits {
		if slices.Contains(servers, edit.Host) {
			waves = append(waves, []Edit{edit})
		} else {
			rest = append(rest, edit)
		}
	}
	if serial <= 0 {
		serial = max(1, workers/defaultShare)
	}
	return slices.AppendSeq(waves, slices.Chunk(rest, serial))
}

// Hosts lists those of some edits.
func Hosts(edits []Edit) (hosts []string) {
	for _, edit := range edits {
		hosts = append(hosts, edit.Host)
	}
	return hosts
}
