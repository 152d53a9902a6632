package config

// Cloud says where the cluster runs, and whether a cloud controller manager runs in it.
type Cloud struct {
	Name     string
	External bool
}
