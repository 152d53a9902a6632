package cli

import (
	"path/filepath"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// resolve completes the parsed flags from the environment, and then from the cluster's file.
func (o *options) resolve() (config.Config, finding.Findings) {
	cfg, found := o.fromFlagsAndEnvironment()
	if o.file != "" {
		found = append(found, clusterfile.Load(absolute(o.file), &cfg)...)
	} else if path := recordedFile(cfg); path != "" {
		found = append(found, clusterfile.Load(path, &cfg)...)
	}
	return cfg, found
}

// recordedFile returns the file of the last apply, for a cluster that has only its name given.
func recordedFile(cfg config.Config) string {
	if !config.SafeName(cfg.Name) || cfg.Inventory != "" || cfg.Terraform.Source != "" || cfg.Kubeconfig != "" || cfg.AllInOne {
		return ""
	}
	record, _ := state.Folder(filepath.Join(cfg.Root, cfg.Name)).Load() // loading reports one that cannot be read
	return record.File
}
