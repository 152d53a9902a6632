package cloud

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"go.yaml.in/yaml/v4"

	"kud/orchestrator/internal/addon"
)

const descriptorName = "cloud.yaml"

// descriptor is the file cloud.yaml. docs/contributing.md describes it.
type descriptor struct {
	// Nodes says how the cloud finds a node's machine, and NodeNames matches the names with which it can.
	Nodes     string     `yaml:"nodes"`
	NodeNames string     `yaml:"nodeNames"`
	Variables []variable `yaml:"variables"`
	// Either holds sets of variables, one of which must be complete.
	Either  [][]string `yaml:"either"`
	Secrets []struct {
		Secret `yaml:",inline"`
		CSI    bool `yaml:"csi"`
	} `yaml:"secrets"`
	Controller description `yaml:"controller"`
	CSI        description `yaml:"csi"`
}

type variable struct {
	Name string `yaml:"name"`
	// Also holds its other names in the environment.
	Also     []string `yaml:"also"`
	Secret   bool     `yaml:"secret"`
	Optional bool     `yaml:"optional"`
	Default  string   `yaml:"default"`
	Pattern  string   `yaml:"pattern"`
	// CSI marks one that only the driver needs.
	CSI bool `yaml:"csi"`
	// File marks a document, which the environment names by its path.
	File bool `yaml:"file"`
}

// description is that of a component.
type description struct {
	addon.Descriptor `yaml:",inline"`
	// Versions takes the place of Version for one that follows Kubernetes. Its keys are the minor numbers.
	Versions map[uint64]string `yaml:"versions"`
	Objects  []map[string]any  `yaml:"objects"`
	Patches  []map[string]any  `yaml:"patches"`
}

func namesIn(clouds fs.FS) (names []string) {
	files, _ := fs.Glob(clouds, "*/"+descriptorName) // only a bad pattern fails
	for _, file := range files {
		names = append(names, path.Dir(file))
	}
	return names
}

func readDescriptor(clouds fs.FS, name string) (d descriptor, err error) {
	content, err := fs.ReadFile(clouds, path.Join(name, descriptorName))
	if err == nil {
		err = decode(content, &d)
	}
	return d, err
}

func decode(content []byte, into any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	return decoder.Decode(into)
}

// filled returns the description with the templates in its texts filled in.
func (d description) filled(data map[string]string) (filled description, err error) {
	var tree yaml.Node
	if err := tree.Encode(d); err != nil {
		return d, err
	}
	if err := fillTree(&tree, data); err != nil {
		return d, fmt.Errorf("%s: %w", descriptorName, err)
	}
	return filled, tree.Decode(&filled)
}

// fillTree works on parsed values, so that none can add YAML.
func fillTree(node *yaml.Node, data map[string]string) (err error) {
	node.Value, err = fill(node.Value, data)
	for _, inner := range node.Content {
		err = errors.Join(err, fillTree(inner, data))
	}
	return err
}
