package command

import (
	"context"
	"slices"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
)

// InstallToolchain fetches kubespray and builds its Ansible.
func InstallToolchain(ctx context.Context, request Request) error {
	cfg, found := request.Config, slices.Clone(request.Findings)
	cfg.Toolchain.Mirror = cfg.Mirror.Or(config.Mirror{})
	found = append(found, cfg.Toolchain.Mirror.Validate()...)
	release := load.Release(cfg.Toolchain, &found)
	if err := request.report(found); err != nil {
		return err
	}
	tools, err := toolchain.Ensure(ctx, cfg.Toolchain, release, request.note)
	if err != nil || cfg.Plain || slices.Contains(cfg.SkipOptimizations, plan.Mitogen) {
		return err
	}
	if _, err := tools.Mitogen(ctx, cfg.Toolchain); err != nil {
		request.warn(cluster.WithoutMitogen + request.output().Summary(err))
	}
	return context.Cause(ctx)
}
