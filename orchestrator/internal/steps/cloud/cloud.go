// Package cloud installs a cloud's controller and CSI driver, and verifies them.
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/cluster/health"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
)

const (
	// nodesCheck names the wait for provider ids, for --skip-check.
	nodesCheck     = "cloud-nodes"
	noDefaultClass = "the cluster has no default StorageClass"
)

// Steps is all that they need.
type Steps struct {
	Provider *cloud.Provider
	// KubeVersion is empty when only the cluster can tell.
	KubeVersion string
	API         cluster.Connector
	Fetcher     *deploy.Fetcher
	Options     deploy.Options
	Health      health.Check
	Waived      func(check string) bool
}

// Setup shows a wrong source before kubespray's minutes, and before there are nodes that wait for a controller.
func (s Steps) Setup() engine.Work {
	return engine.Work{
		Fingerprint: func(context.Context) string {
			return fingerprint.Of(s.fingerprint(s.Provider.Controller, nodesCheck), s.fingerprint(s.Provider.CSI, plan.ClaimCheck))
		},
		Run: func(ctx context.Context, _ *engine.Output) (faults error) {
			for _, c := range s.Provider.Components() {
				fetched, err := s.Fetcher.Component(ctx, c, s.KubeVersion)
				if err == nil && !s.Waived("cloud-render") {
					err = fetched.Render(ctx, s.KubeVersion)
				}
				faults = errors.Join(faults, err)
			}
			return faults
		},
	}
}

// Controller installs it, unless the step only verifies, and waits for every node's provider id.
func (s Steps) Controller(step plan.Step) engine.Work {
	controller := s.Provider.Controller
	run := func(ctx context.Context, client *kube.Client, out *engine.Output) (err error) {
		if step.Name == plan.CloudController {
			err = s.install(ctx, client, controller, out)
		}
		if err == nil && !s.Waived(nodesCheck) {
			err = s.awaitProviderIDs(ctx, client, out)
		} else if err != nil && ctx.Err() == nil {
			if fault, _ := s.Health.On(client, out.Notef).Uninitialised(ctx); fault != "" { // it only adds to the error
				err = fmt.Errorf("%w\nMeanwhile %s", err, fault)
			}
		}
		return err
	}
	return s.work(controller, nodesCheck, run, func(ctx context.Context, check *health.Check) (string, error) {
		if s.Waived(nodesCheck) {
			return "", nil
		}
		return check.Uninitialised(ctx)
	})
}

// CSI installs the driver, unless the step only verifies, and tests a claim.
func (s Steps) CSI(step plan.Step) engine.Work {
	driver := s.Provider.CSI
	run := func(ctx context.Context, client *kube.Client, out *engine.Output) error {
		if step.Name == plan.CSI {
			if err := s.install(ctx, client, driver, out); err != nil {
				return err
			}
		}
		return s.testStorage(ctx, s.Health.On(client, out.Notef), out)
	}
	return s.work(driver, plan.ClaimCheck, run, func(ctx context.Context, check *health.Check) (string, error) {
		if classes, err := check.DefaultClasses(ctx); len(classes) > 0 || err != nil {
			return "", err
		}
		return noDefaultClass, nil
	})
}

func (s Steps) work(c *cloud.Component, check string, run cluster.APIAction, effect func(context.Context, *health.Check) (string, error)) engine.Work {
	return engine.Work{
		Fingerprint: func(context.Context) string { return s.fingerprint(c, check) },
		Run: cluster.Connected(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) error {
			err := run(ctx, client, out)
			if err != nil && ctx.Err() == nil {
				// Beside the error, not in it: a "connection refused" of theirs is no reason to try the step again.
				for _, words := range client.LastWords(ctx, cloud.Selector(c.Name)) {
					out.Warnf("%s", words)
				}
			}
			return err
		}),
		Verify: cluster.Checked(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) (string, error) {
			if fault, err := s.Options.On(client, out).VerifyComponent(ctx, c.Name, s.Provider.Secrets); fault != "" || err != nil {
				return fault, err
			}
			return effect(ctx, s.Health.On(client, out.Notef))
		}),
	}
}

// fingerprint leaves the credentials out: the live check compares those with the cluster's.
func (s Steps) fingerprint(c *cloud.Component, check string) string {
	// What lacks a credential cannot be rendered, and the plan says so.
	if c == nil || s.Provider.Lacks.Err() != nil {
		return ""
	}
	setup, err := c.For(deploy.MinorOf(s.KubeVersion))
	if err != nil {
		return "" // the step runs, and reports it
	}
	contents := manifest.Contents(slices.Concat(setup.Objects, setup.Patches, setup.UserPatches))
	return fingerprint.Of(deploy.Fingerprint(setup.Addon), contents, setup.Bootstrap, s.Options.NoWait, s.Waived(check))
}

func (s Steps) install(ctx context.Context, client *kube.Client, c *cloud.Component, out *engine.Output) (err error) {
	version := s.KubeVersion
	if version == "" {
		if version, err = client.Version(); err != nil {
			return err
		}
	}
	fetched, err := s.Fetcher.Component(ctx, c, version)
	if err != nil {
		return err
	}
	install := func() error { return s.Options.On(client, out).InstallComponent(ctx, fetched, s.Provider.Secrets) }
	return kata.Exempt(ctx, client, install, func(namespace string) {
		out.Notef("the new namespace %s counts as the cloud's: its label %s keeps the Kata webhook out", namespace, kata.SkipLabel)
	})
}

func (s Steps) awaitProviderIDs(ctx context.Context, client *kube.Client, out *engine.Output) error {
	var said string
	err := kube.Await(ctx, cmp.Or(s.Provider.Controller.Given.Timeout, s.Options.Timeout), func(ctx context.Context) error {
		fault, err := s.Health.On(client, out.Notef).Uninitialised(ctx)
		if fault == "" {
			return err
		} else if fault != said {
			said = fault
			out.Progress(event.Task, fault)
		}
		return errors.New(fault)
	})
	if err == nil {
		out.Notef("every node has its provider id, and none is tainted as uninitialized")
	} else if ctx.Err() == nil {
		return fmt.Errorf("the cloud controller has not initialised the nodes %w\n"+
			"Check the credentials, and that the cloud lists each node's ip among its machine's addresses. %s", err, s.Provider.Nodes)
	}
	return err
}

func (s Steps) testStorage(ctx context.Context, check *health.Check, out *engine.Output) error {
	check.Limit = cmp.Or(s.Provider.CSI.Given.Timeout, check.Limit)
	switch classes, err := check.DefaultClasses(ctx); {
	case err != nil:
		return err
	case len(classes) == 0:
		return errors.New(noDefaultClass + "\nHave the driver's values make one, or name a custom driver in cloud.csi.provisioner")
	case len(classes) > 1:
		out.Warnf("the StorageClasses %s are all marked as the default, so claims get the newest", strings.Join(classes, ", "))
	}
	if s.Waived(plan.ClaimCheck) {
		return nil
	}
	out.Progress(event.Task, "a pod writes to a claim")
	return check.ProveClaim(ctx)
}
