package pool

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

const probesAtOnce = 16

var probePause = 15 * time.Second

// dropUnhealthy gives up the free clusters that are not healthy. One that was claimed meanwhile is its holder's.
func (r *reconciler) dropUnhealthy(ctx context.Context) error {
	seen, _, err := r.load()
	if err != nil {
		return err
	}
	var probes errgroup.Group
	probes.SetLimit(probesAtOnce)
	for name, before := range seen.Slots {
		if !before.isFree() {
			continue
		}
		probes.Go(func() error {
			fault := r.probePatiently(ctx, name)
			if fault == nil || ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return r.update(func(s *State) error {
				if slot := s.Slots[name]; slot.isFree() {
					slot.enter(Used)
					r.warnf("the cluster of slot %s is not healthy, and is given up: %v", name, fault)
				}
				return nil
			})
		})
	}
	return probes.Wait()
}

func (p Pool) probe(ctx context.Context, slot string) error {
	return p.Clusters.Probe(ctx, p.file(slot), p.folder(slot))
}

func (p Pool) probePatiently(ctx context.Context, slot string) error {
	fault := p.probe(ctx, slot)
	for try := 1; try < 3 && fault != nil && pause(ctx, probePause) == nil; try++ {
		fault = p.probe(ctx, slot)
	}
	return fault
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return context.Cause(ctx)
}
