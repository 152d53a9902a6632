package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/config/terraform"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
)

// nodeMarks holds what Terraform asks for that kubespray cannot do, by host.
func (s *session) nodeMarks() map[string]kube.NodeMarks {
	marks := map[string]kube.NodeMarks{}
	for name, machine := range s.Config.Terraform.Machines {
		if len(machine.Annotations)+len(machine.RemovedLabels) > 0 {
			marks[name] = kube.NodeMarks{Annotations: machine.Annotations, RemovedLabels: machine.RemovedLabels}
		}
	}
	return marks
}

func (s *session) machineDeployments(version string) (objects []manifest.Object) {
	cfg := s.input.Config
	cluster := terraform.Cluster{Name: cmp.Or(cfg.Terraform.ClusterName, cfg.Name), Provider: s.machineProvider(), Version: version}
	for _, set := range cfg.Terraform.Workers {
		objects = append(objects, terraform.Deployment(set, cluster))
	}
	return objects
}

func (s *session) machineProvider() string {
	return cmp.Or(s.Config.Terraform.Provider, s.Config.Cloud.Name)
}

func (s *session) fingerprintMachines() {
	parts := []any{fingerprint.Map(s.nodeMarks(), marksForm)}
	for _, object := range s.machineDeployments(s.plan.Record.BuiltWith["kube_version"]) {
		parts = append(parts, object.Content)
	}
	s.fingerprints[plan.Machines] = fingerprint.Of(parts...)
}

func (s *session) applyMachines(ctx context.Context, out *engine.Output) error {
	marks := s.nodeMarks()
	if s.plan.NodesRenamed && len(marks) > 0 {
		out.Warnf("Terraform's annotations and label removals are left out: with kube_override_hostname, kud does not know the nodes' names")
		marks = nil
	}
	for _, name := range slices.Sorted(maps.Keys(marks)) {
		if err := s.client.MarkNode(ctx, name, marks[name]); err != nil {
			return fmt.Errorf("the annotations and labels of the node %s: %w", name, err)
		}
	}
	if len(s.Config.Terraform.Workers) == 0 {
		return nil
	}
	return s.applyMachineDeployments(ctx, out)
}

// applyMachineDeployments does not wait for the machines, which are machine-controller's work.
func (s *session) applyMachineDeployments(ctx context.Context, out *engine.Output) error {
	served, err := s.client.Serves(terraform.MachineDeployment)
	if err != nil {
		return err
	}
	version, err := s.client.Version()
	if err != nil {
		return err
	}
	objects := s.machineDeployments(version)
	if !served {
		return notCreated(objects, "the cluster does not serve "+terraform.MachineDeployment.APIVersion, "Install machine-controller as an addon", out)
	}
	if s.machineProvider() == "" {
		return notCreated(objects, "no cloud is named", "Set cloud_provider in kubeone_hosts", out)
	}
	stale, err := s.cluster(out).Install(ctx, deploy.Loose(plan.Machines, objects), nil)
	s.reportStale(plan.Machines, stale, out)
	return err
}

// notCreated skips the step, so that the next apply tries again.
func notCreated(objects []manifest.Object, why, next string, out *engine.Output) error {
	var names []string
	for _, object := range objects {
		names = append(names, object.Name)
	}
	out.Warnf("the workers of kubeone_workers were not created (%s): %s. %s, and apply again.", strings.Join(names, ", "), why, next)
	return engine.Skip(why)
}

func (s *session) verifyMachines(ctx context.Context, out *engine.Output) (string, error) {
	for name, marks := range s.nodeMarks() {
		if s.plan.NodesRenamed {
			break
		}
		if marked, err := s.client.NodeIsMarked(ctx, name, marks); err != nil || !marked {
			return "the node " + name + " has other labels or annotations than Terraform says", err
		}
	}
	if len(s.Config.Terraform.Workers) == 0 {
		return "", nil
	}
	return s.cluster(out).Verify(ctx, plan.Machines)
}
