package config

import "encoding/json"

// StandardInput is the source of an output that can be read only once.
const StandardInput = "-"

// Terraform is what Terraform's output says beyond hosts and variables.
type Terraform struct {
	// Source is a file, a folder or "-". It is empty when the hosts come from elsewhere.
	Source string
	// Provider, ClusterName and NetworkID are empty when the output has none.
	Provider, ClusterName, NetworkID string
	// Machines holds what no variable can say of a host, by its name.
	Machines map[string]Machine
	Workers  []WorkerSet

	// Copy is set for standard input. Recalled says that this run reads the one of an earlier run.
	Copy     *OutputCopy
	Recalled bool
}

// OutputCopy stands in for standard input in later runs. Its JSON form is stored.
type OutputCopy struct {
	Outputs json.RawMessage `json:"outputs"`
	// LeftOut names the outputs that may hold a secret.
	LeftOut []string `json:"leftOut,omitempty"`
	// Dir is where the relative paths in the outputs start.
	Dir string `json:"dir"`
}

// Machine is a host of Terraform's.
type Machine struct {
	// Unnamed is set when kud made up the name.
	Unnamed bool
	// HostKey is the pinned key, as TYPE BASE64.
	HostKey                  string
	Certificate, AgentSocket string
	Bastion                  *Bastion
	Annotations              map[string]string
	RemovedLabels            []string
}

// Bastion is the machine that SSH goes through to a group of Terraform's hosts.
type Bastion struct {
	Address, User, Key, HostKey string
	Port                        int
}

// WorkerSet is an entry of kubeone_workers.
type WorkerSet struct {
	Name     string
	Replicas int
	// ProviderSpec may hold secrets.
	ProviderSpec map[string]any
	Place        string
}
