package kubespray

// The playbooks that kud runs.
const (
	Cluster     = "cluster.yml"
	Scale       = "scale.yml"
	Upgrade     = "upgrade-cluster.yml"
	RemoveNode  = "remove-node.yml"
	Reset       = "reset.yml"
	GatherFacts = "playbooks/facts.yml"
)
