// Package pooled gives a pool the commands for one cluster.
package pooled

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

// Clusters runs a pool's clusters as the commands for one would.
type Clusters struct {
	// Base holds the settings of the environment.
	Base    config.Config
	Secrets *redact.Secrets
}

// request takes the cluster from a file, unless cfg has it already.
func (p Clusters) request(ctx context.Context, cfg config.Config, file string, sinks ...event.Sink) command.Request {
	request := command.Request{Events: event.NewStream(p.Secrets.Mask, sinks...), Secrets: p.Secrets,
		Again: func(string) string { return "kud pool apply" }}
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

// Machines returns the identities of a cluster's hosts.
func (p Clusters) Machines(ctx context.Context, cfg config.Config) ([]string, error) {
	return command.Machines(ctx, p.request(ctx, cfg, ""))
}

// Build applies the cluster of a file.
func (p Clusters) Build(ctx context.Context, file string, progress event.Sink) error {
	return command.Run(ctx, p.request(ctx, p.Base, file, progress), plan.Apply)
}

// Wipe resets the cluster of a file.
func (p Clusters) Wipe(ctx context.Context, file string, progress event.Sink) error {
	return command.Run(ctx, p.request(ctx, p.Base, file, progress), plan.Reset)
}

// Probe checks a cluster's health.
func (p Clusters) Probe(ctx context.Context, file string, folder state.Folder) error {
	return command.Probe(ctx, folder, func() command.Request { return p.request(ctx, p.Base, file) })
}
