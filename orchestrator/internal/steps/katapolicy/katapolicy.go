// Package katapolicy turns the admission policy that puts pods into Kata on and off. To users, it is Kata's webhook.
package katapolicy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
)

// Steps is all that they need.
type Steps struct {
	API cluster.Connector
	// Class is the RuntimeClass to give to pods.
	Class     string
	Permanent bool

	active string
}

// ActiveClass returns the class that the policy has been seen to give, or "".
func (s *Steps) ActiveClass() string { return s.active }

// Enable turns it on, and waits until a new pod gets the class.
func (s *Steps) Enable() engine.Work {
	return engine.Work{Run: cluster.Connected(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) error {
		webhook, err := kata.OpenWebhook(ctx, client)
		if errors.Is(err, kata.ErrNoPolicyAPI) && !s.Permanent {
			return engine.Skip(err.Error())
		} else if err != nil {
			return err
		}
		class, err := webhook.Enable(ctx, s.Class, s.Permanent)
		if err == nil {
			s.active = class
			out.Notef("the webhook is active: a new pod gets the RuntimeClass %s", class)
		}
		return err
	})}
}

// Reset removes a temporary policy. It insists: a test may have left the API server busy or restarting.
func (s *Steps) Reset() engine.Work {
	return engine.Work{Run: cluster.Connected(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) error {
		if err := kube.Await(ctx, time.Minute, func(ctx context.Context) error { return removeTemporary(ctx, client, out) }); err != nil {
			return fmt.Errorf("the temporary webhook may still be there %w\nThe next `kud apply` or `kud test` removes it", err)
		}
		return nil
	})}
}

// Leftovers finishes an earlier run's clean-up, even if kubespray then fails. A broken API server must not stop the run that would repair it.
func (s *Steps) Leftovers() engine.Work {
	return engine.Work{Run: func(ctx context.Context, out *engine.Output) error {
		client, err := s.API.Connect(ctx, 0, out)
		if err == nil {
			err = RemoveLeftovers(ctx, client, out)
		}
		if err != nil && ctx.Err() == nil {
			return engine.Skip(fmt.Sprintf("it is tried again after kubespray: %v", err))
		}
		return err
	}}
}

// RemoveLeftovers removes the temporary policy and the namespaces that a killed run has left.
func RemoveLeftovers(ctx context.Context, client *kube.Client, out *engine.Output) error {
	return errors.Join(removeTemporary(ctx, client, out), client.RemoveScratch(ctx))
}

func removeTemporary(ctx context.Context, client *kube.Client, out *engine.Output) error {
	webhook, err := kata.OpenWebhook(ctx, client)
	if errors.Is(err, kata.ErrNoPolicyAPI) {
		return nil
	} else if err != nil {
		return err
	}
	removed, err := webhook.Reset(ctx)
	if removed && err == nil {
		out.Notef("the temporary webhook is removed")
	}
	return err
}
