package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
)

// setUpCloud shows a wrong source before kubespray's minutes, and before there are nodes that wait for a controller.
func (s *session) setUpCloud(ctx context.Context, _ *engine.Output) error {
	var faults []error
	for _, c := range s.input.Cloud.Components() {
		fetched, err := s.fetchComponent(ctx, c, s.plan.KubeVersion())
		if err == nil && !s.Config.Waived("cloud-render") {
			err = fetched.Render(ctx, s.plan.KubeVersion())
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func (s *session) installComponent(ctx context.Context, c *cloud.Component, out *engine.Output) (err error) {
	version := s.plan.KubeVersion()
	if version == "" {
		if version, err = s.client.Version(); err != nil {
			return err
		}
	}
	fetched, err := s.fetchComponent(ctx, c, version)
	if err != nil {
		return err
	}
	return kata.Exempt(ctx, s.client, func() error {
		stale, err := s.cluster(out).InstallComponent(ctx, fetched, s.input.Cloud.Secrets)
		s.reportStale(c.Name, stale, out)
		return err
	}, func(namespace string) {
		out.Notef("the new namespace %s counts as the cloud's: its label %s keeps the Kata webhook out", namespace, kata.SkipLabel)
	})
}

func (s *session) installCloudController(ctx context.Context, step plan.Step, out *engine.Output) error {
	controller := s.input.Cloud.Controller
	var err error
	if step.Name == plan.CloudController {
		err = s.installComponent(ctx, controller, out)
	}
	if err == nil && !s.Config.Waived(cloudNodes) {
		err = s.awaitProviderIDs(ctx, out)
	} else if err != nil && ctx.Err() == nil {
		if fault, _ := s.healthCheck().Uninitialised(ctx); fault != "" { // it only adds to the error
			err = fmt.Errorf("%w\nMeanwhile %s", err, fault)
		}
	}
	return s.withLastWords(ctx, controller, err, out)
}

func (s *session) awaitProviderIDs(ctx context.Context, out *engine.Output) error {
	var said string
	err := kube.Await(ctx, cmp.Or(s.input.Cloud.Controller.Given.Timeout, s.Config.AddonTimeout), func(ctx context.Context) error {
		fault, err := s.healthCheck().Uninitialised(ctx)
		if fault == "" {
			return err
		}
		if fault != said {
			said = fault
			out.Progress(event.Task, fault)
		}
		return errors.New(fault)
	})
	if err == nil {
		out.Notef("every node has its provider id, and none is tainted as uninitialized")
	} else if ctx.Err() == nil {
		return fmt.Errorf("the cloud controller has not initialised the nodes %w\nCheck the credentials, and that the cloud lists each node's ip among its machine's addresses. %s", err, s.input.Cloud.Nodes)
	}
	return err
}

func (s *session) installCSI(ctx context.Context, step plan.Step, out *engine.Output) error {
	driver := s.input.Cloud.CSI
	var err error
	if step.Name == plan.CSI {
		err = s.installComponent(ctx, driver, out)
	}
	if err == nil {
		err = s.proveStorage(ctx, out)
	}
	return s.withLastWords(ctx, driver, err, out)
}

const noDefaultClass = "the cluster has no default StorageClass"

func (s *session) proveStorage(ctx context.Context, out *engine.Output) error {
	proof := s.healthCheck()
	proof.Notef, proof.Limit = out.Notef, cmp.Or(s.input.Cloud.CSI.Given.Timeout, proof.Limit)
	switch classes, err := proof.DefaultClasses(ctx); {
	case err != nil:
		return err
	case len(classes) == 0:
		return errors.New(noDefaultClass + "\nHave the driver's values make one, or name a custom driver in cloud.csi.provisioner")
	case len(classes) > 1:
		out.Warnf("the StorageClasses %s are all marked as the default, so claims get the newest", strings.Join(classes, ", "))
	}
	if s.Config.Waived(plan.ClaimCheck) {
		return nil
	}
	out.Progress(event.Task, "a pod writes to a claim")
	return proof.ProveClaim(ctx)
}

// withLastWords shows logs beside an error, not in it: a "connection refused" of theirs is no reason to try the step again.
func (s *session) withLastWords(ctx context.Context, c *cloud.Component, err error, out *engine.Output) error {
	if err != nil && ctx.Err() == nil {
		for _, words := range s.client.LastWords(ctx, cloud.Selector(c.Name)) {
			out.Warnf("%s", words)
		}
	}
	return err
}

func (s *session) verifyCloud(ctx context.Context, step string, out *engine.Output) (string, error) {
	name := map[string]string{plan.CloudController: cloud.ControllerName, plan.CSI: cloud.CSIName}[step]
	fault, err := s.cluster(out).VerifyComponent(ctx, name, s.input.Cloud.Secrets)
	switch {
	case fault != "" || err != nil:
		return fault, err
	case step == plan.CSI:
		if classes, err := s.healthCheck().DefaultClasses(ctx); len(classes) > 0 || err != nil {
			return "", err
		}
		return noDefaultClass, nil
	case s.Config.Waived(cloudNodes):
		return "", nil
	default:
		return s.healthCheck().Uninitialised(ctx)
	}
}
