// Package settings turns flags, the environment and a cluster's file into a Config.
package settings

import (
	"context"
	"io"
	"path/filepath"

	"kud/orchestrator/internal/cli/prompt"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// Resolve completes the parsed flags from the environment, and then from the cluster's file.
func (o *Options) Resolve() (config.Config, finding.Findings) {
	cfg, found := o.FromFlagsAndEnvironment()
	if o.file != "" {
		found = append(found, clusterfile.Load(Absolute(o.file), &cfg)...)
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

// AskPasswords asks once, at the start: Ansible runs many times, without a terminal.
func (o *Options) AskPasswords(ctx context.Context, access *config.Access, prompts io.Writer) (err error) {
	if o.askBecome {
		if access.BecomePassword, err = prompt.Password(ctx, "sudo", "--become-password-file", prompts); err != nil {
			return err
		}
	}
	if o.askVault {
		access.VaultPassword, err = prompt.Password(ctx, "vault", "--vault-password-file", prompts)
	}
	return err
}
