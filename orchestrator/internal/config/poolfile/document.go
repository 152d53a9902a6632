package poolfile

import (
	"time"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/config/strictyaml"
)

// The types below are the format kud/v1 of a pool. Its parts of a cluster stay trees until a slot's are put together.

type poolDocument struct {
	APIVersion    string            `json:"apiVersion" jsonschema:"enum=kud/v1"`
	Kind          string            `json:"kind" jsonschema:"enum=ClusterPool"`
	Name          string            `json:"name,omitempty"`
	Size          *strictyaml.Count `json:"size,omitempty"`
	MaxConcurrent *strictyaml.Count `json:"maxConcurrent,omitempty"`
	ClaimLifetime claimLifetime     `json:"claimLifetime,omitempty"`
	Template      yaml.Node         `json:"template,omitempty"`
	Customization customization     `json:"customization,omitempty"`
	Slots         []slot            `json:"slots"`
}

type claimLifetime struct {
	Default time.Duration `json:"default,omitempty"`
	Maximum time.Duration `json:"maximum,omitempty"`
}

type slot struct {
	Name          string        `json:"name"`
	Hosts         yaml.Node     `json:"hosts,omitempty"`
	Inventory     yaml.Node     `json:"inventory,omitempty"`
	Terraform     yaml.Node     `json:"terraform,omitempty"`
	AllInOne      yaml.Node     `json:"allInOne,omitempty"`
	Bastion       yaml.Node     `json:"bastion,omitempty"`
	Customization customization `json:"customization,omitempty"`
}

type customization struct {
	Manifests       []strictyaml.Path `json:"manifests,omitempty"`
	Patches         []operation       `json:"patches,omitempty"`
	ManifestPatches []manifestPatch   `json:"manifestPatches,omitempty"`
}

type manifestPatch struct {
	Glob  string      `json:"glob"`
	Patch []operation `json:"patch"`
}

type operation struct {
	Op    string              `json:"op" jsonschema:"enum=add,enum=remove,enum=replace,enum=move,enum=copy,enum=test"`
	Path  *strictyaml.Pointer `json:"path"`
	From  strictyaml.Pointer  `json:"from,omitempty"`
	Value yaml.Node           `json:"value,omitempty"`
}
