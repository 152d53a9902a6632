package cli

import (
	"context"
	"maps"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/config/terraform"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/state"
)

// pooledClusters runs a pool's clusters as the commands for one would.
type pooledClusters struct {
	// base holds the settings of the environment.
	base    config.Config
	secrets *redact.Secrets
}

// request takes the cluster from a file, unless cfg has it already.
func (p pooledClusters) request(ctx context.Context, cfg config.Config, file string, sinks ...event.Sink) command.Request {
	request := command.Request{Events: event.NewStream(p.secrets.Mask, sinks...), Secrets: p.secrets, Again: func(string) string { return "kud pool apply" }}
	if file != "" {
		cfg.Sources = maps.Clone(cfg.Sources)
		request.Findings = clusterfile.Load(file, &cfg)
	}
	if cfg.Terraform.Source != "" && !cfg.File.Broken {
		request.Findings = append(request.Findings, terraform.Load(ctx, &cfg)...)
	}
	cfg.Pooled, cfg.Yes = true, true
	request.Config = cfg
	return request
}

func (p pooledClusters) Machines(ctx context.Context, cfg config.Config) ([]string, error) {
	return command.Machines(ctx, p.request(ctx, cfg, ""))
}

func (p pooledClusters) Build(ctx context.Context, file string, progress event.Sink) error {
	return command.Run(ctx, p.request(ctx, p.base, file, progress), plan.Apply)
}

func (p pooledClusters) Wipe(ctx context.Context, file string, progress event.Sink) error {
	return command.Run(ctx, p.request(ctx, p.base, file, progress), plan.Reset)
}

func (p pooledClusters) Probe(ctx context.Context, file string, folder state.Folder) error {
	return command.Probe(ctx, folder, func() command.Request { return p.request(ctx, p.base, file) })
}
