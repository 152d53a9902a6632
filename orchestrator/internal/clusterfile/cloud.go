package clusterfile

import "kud/orchestrator/internal/config"

type cloud struct {
	Name     string `json:"name,omitempty" jsonschema_description:"Where the cluster runs."`
	External bool   `json:"external,omitempty" jsonschema_description:"Run a cloud controller manager."`
}

func (r *reader) applyCloud(doc cloud, cfg *config.Config) {
	cfg.Cloud = config.Cloud{Name: doc.Name, External: doc.External}
}
