package clusterfile

import (
	"time"

	"go.yaml.in/yaml/v4"
)

const poolKind = "ClusterPool"

// The types below are the format kud/v1 of a pool. Its parts of a cluster stay trees until a slot's are put together.

type poolDocument struct {
	APIVersion    string        `json:"apiVersion" jsonschema:"enum=kud/v1"`
	Kind          string        `json:"kind" jsonschema:"enum=ClusterPool"`
	Name          string        `json:"name,omitempty"`
	Size          *count        `json:"size,omitempty"`
	MaxConcurrent *count        `json:"maxConcurrent,omitempty"`
	ClaimLifetime claimLifetime `json:"claimLifetime,omitempty"`
	Template      yaml.Node     `json:"template,omitempty"`
	Customization customization `json:"customization,omitempty"`
	Slots         []slot        `json:"slots"`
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
	Manifests       []path          `json:"manifests,omitempty"`
	Patches         []operation     `json:"patches,omitempty"`
	ManifestPatches []manifestPatch `json:"manifestPatches,omitempty"`
}

type manifestPatch struct {
	Glob  string      `json:"glob"`
	Patch []operation `json:"patch"`
}

// pointer is one of RFC 6901. The empty one names the whole document.
type pointer string

type operation struct {
	Op    string    `json:"op" jsonschema:"enum=add,enum=remove,enum=replace,enum=move,enum=copy,enum=test"`
	Path  *pointer  `json:"path"`
	From  pointer   `json:"from,omitempty"`
	Value yaml.Node `json:"value,omitempty"`
}
