package config

// Terraform is what Terraform's output says beyond hosts and variables.
type Terraform struct {
	// Source is a file, a folder or "-". It is empty when the hosts come from elsewhere.
	Source string
	// Provider, ClusterName and NetworkID are empty when the output has none.
	Provider, ClusterName, NetworkID string
}
