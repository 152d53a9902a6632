package config

import (
	"cmp"

	"kud/orchestrator/internal/finding"
)

// Cloud says where the cluster runs, and whether a cloud controller manager runs in it.
type Cloud struct {
	Name     string
	External bool
	// OwnStorage is the user's word that kud need install no CSI driver.
	OwnStorage      bool
	Credentials     []Credential
	Secrets         []SecretKey
	Controller, CSI CloudComponent
	// Lines holds the line of each key, such as "cloud.name".
	Lines map[string]int
}

// Credential is a value, or the file that holds it.
type Credential struct {
	Name, Value, File string
	Line              int
}

// SecretKey is one key of a Secret, which has the credential's name.
type SecretKey struct {
	Credential
	Namespace, Key string
}

// CloudComponent is what cluster.yaml says of the controller or of the CSI driver.
type CloudComponent struct {
	Addon
	Values    map[string]Variable
	PatchFile string
	// AsIs keeps kud from changing where and how the controller's pods run.
	AsIs bool
	// Provisioner, when set, gets a default StorageClass.
	Provisioner string
}

// CloudName returns where the cluster runs, or "".
func (c *Config) CloudName() string { return cmp.Or(c.Cloud.Name, c.Terraform.Provider) }

// CloudFinding returns a finding in the line of a key under cloud, or else in that of cloud itself.
func (c *Config) CloudFinding(key string, problem finding.Finding) finding.Finding {
	problem.File, problem.Line = c.File.Path, cmp.Or(problem.Line, c.Cloud.Lines["cloud."+key], c.Cloud.Lines["cloud"])
	return problem
}
