package pool

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"kud/orchestrator/internal/finding"
)

// CheckHosts learns each slot's machines, and refuses one that is in two. It connects to none.
func (p *Plan) CheckHosts(ctx context.Context, clusters Clusters) error {
	errs := make([]error, len(p.Slots))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, wanted := range p.Slots {
		readers.Go(func() error {
			if ctx.Err() == nil {
				_, cfg, _ := p.spec(wanted.slot) // it has been read once
				wanted.machines, errs[i] = clusters.Machines(ctx, cfg)
			}
			return context.Cause(ctx)
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	var faults slotFaults
	owners := map[string]string{}
	for i, wanted := range p.Slots {
		refusal, refused := errors.AsType[finding.Refusal](errs[i])
		if errs[i] != nil && !refused {
			return fmt.Errorf("slot %s: %w", wanted.Name, errs[i])
		}
		faults.add(wanted.Name, finding.Findings(refusal))
		for _, machine := range wanted.machines {
			if owner := owners[machine]; owner != "" && owner != wanted.Name {
				faults.add(wanted.Name, finding.Findings{{
					Check: checkName, Severity: finding.Error, Final: true, File: p.file.Path, Line: wanted.slot.Line,
					Message: fmt.Sprintf("the host %s is in the slot %s too", machine, owner),
					Hint:    "A host holds one cluster. Sites with the same addresses each need their bastion.",
				}})
			} else {
				owners[machine] = wanted.Name
			}
		}
	}
	p.Findings = append(p.Findings, faults.findings()...)
	return nil
}
