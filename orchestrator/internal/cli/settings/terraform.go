package settings

import (
	"cmp"
	"context"
	"path/filepath"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/terraform"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// Need says what a command wants of Terraform, which may have to ask a remote backend.
type Need int

// The needs.
const (
	NeedsHosts Need = iota
	NeedsName
	NeedsNothing
)

// Needing sets what a command wants of Terraform.
func Needing(n Need) func(*Options) { return func(o *Options) { o.need = n } }

// ReadTerraform completes the settings from the source that they name, or else from that of the last apply.
func (o *Options) ReadTerraform(ctx context.Context, cfg *config.Config) (found finding.Findings) {
	if cfg.File.Broken || o.need == NeedsNothing || (o.need == NeedsName && cfg.Name != "") {
		return nil
	}
	source := &cfg.Terraform.Source
	if hasOthers := cfg.Inventory != "" || cfg.AllInOne || len(cfg.File.Hosts) > 0; hasOthers {
		if *source != "" {
			cfg.File.Broken = true
			found.Refuse("inventory", "--terraform names the hosts, and so does --inventory or --all-in-one", "Give one of them.")
		}
		return found
	}
	// With --name alone, nothing is piped in, whatever the recorded file says.
	if byName := o.file == "" && cfg.Source("terraform") == config.FromFile; *source == "" || (*source == config.StandardInput && byName) {
		folder, last := recordedTerraform(*cfg)
		if last != nil {
			*source = last.Source
		}
		if last != nil && last.Copy != nil {
			return terraform.Recall(folder.Record(), last.Copy, cfg)
		}
	}
	if *source == "" {
		return nil
	}
	return terraform.Load(ctx, cfg)
}

func recordedTerraform(cfg config.Config) (state.Folder, *state.Terraform) {
	name := cfg.Name
	if cfg.File.Path != "" {
		name = cmp.Or(name, config.DefaultName(cfg.File.Path))
	}
	if !config.SafeName(name) || cfg.Kubeconfig != "" {
		return "", nil
	}
	folder := state.Folder(filepath.Join(cfg.Root, name))
	record, _ := folder.Load() // loading reports one that cannot be read
	return folder, record.Terraform
}
