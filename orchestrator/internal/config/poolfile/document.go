package poolfile

import (
	"reflect"
	"time"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config/strictyaml"
)

// The types below are the format kud/v1 of a pool. Its parts of a cluster stay trees until a slot's are put together.

type poolDocument struct {
	APIVersion    string            `json:"apiVersion" jsonschema:"enum=kud/v1" doc:"Required: kud/v1."`
	Kind          string            `json:"kind" jsonschema:"enum=ClusterPool" doc:"Required: ClusterPool."`
	Name          string            `json:"name,omitempty" doc:"The default is the name of the file's folder."`
	Size          *strictyaml.Count `json:"size,omitempty" doc:"The number of unclaimed clusters to keep. The default is all slots."`
	MaxConcurrent *strictyaml.Count `json:"maxConcurrent,omitempty" doc:"The most builds and wipes at a time. There are never more than this machine has cores."`
	ClaimLifetime claimLifetime     `json:"claimLifetime,omitempty" doc:"Without this, a claim lasts until it is released."`
	Template      yaml.Node         `json:"template,omitempty" doc:"A cluster.yaml without hosts."`
	Customization customization     `json:"customization,omitempty" doc:"Changes for all slots. Of each kind, the pool's come before the slot's."`
	Slots         []slot            `json:"slots" doc:"Up to 10,000. No two may have a host with the same address, port and bastion."`
}

// Format is the type of the file. Its tags named doc are its reference in the manual.
var Format = reflect.TypeFor[poolDocument]()

type claimLifetime struct {
	Default time.Duration `json:"default,omitempty" doc:"The lifetime of a claim that names none."`
	Maximum time.Duration `json:"maximum,omitempty" doc:"The longest that a claim may ask for."`
}

type slot struct {
	Name          string        `json:"name" doc:"Required. Its cluster is called POOL-SLOT."`
	Hosts         yaml.Node     `json:"hosts,omitempty" doc:"As in cluster.yaml."`
	Inventory     yaml.Node     `json:"inventory,omitempty" doc:"As in cluster.yaml, in place of hosts."`
	Terraform     yaml.Node     `json:"terraform,omitempty" doc:"As in cluster.yaml, in place of hosts."`
	AllInOne      yaml.Node     `json:"allInOne,omitempty" doc:"As in cluster.yaml, in place of hosts."`
	Bastion       yaml.Node     `json:"bastion,omitempty" doc:"As in cluster.yaml."`
	Customization customization `json:"customization,omitempty" doc:"Changes for this slot, with the same keys as the pool's."`
}

type customization struct {
	Manifests       []strictyaml.Path `json:"manifests,omitempty" doc:"Files, folders, or a file with one Secret whose values are manifests, as in OpenShift Hive. Each is added to the template's, or replaces the one with its file name. An empty file removes one."`
	Patches         []operation       `json:"patches,omitempty" doc:"A JSON patch (RFC 6902) of the cluster, which is the template with the slot's hosts. It is applied first."`
	ManifestPatches []manifestPatch   `json:"manifestPatches,omitempty" doc:"Patches of the manifests, applied last."`
}

type manifestPatch struct {
	Glob  string      `json:"glob" doc:"The file names. It must match one."`
	Patch []operation `json:"patch" doc:"A JSON patch of every object in those files. An object that fails a test operation is left as it is, unless all of its file do."`
}

type operation struct {
	Op    string              `json:"op" jsonschema:"enum=add,enum=remove,enum=replace,enum=move,enum=copy,enum=test"`
	Path  *strictyaml.Pointer `json:"path"`
	From  strictyaml.Pointer  `json:"from,omitempty"`
	Value yaml.Node           `json:"value,omitempty"`
}
