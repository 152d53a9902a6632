// Package machines does what Terraform's output asks for and kubespray cannot do: annotations, label removals and MachineDeployments.
package machines

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/terraform"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
)

// Step is all that it needs.
type Step struct {
	Terraform config.Terraform
	// Cluster is named in each MachineDeployment.
	Cluster terraform.Cluster
	// NodesRenamed is set when nodes may not go by their hosts' names.
	NodesRenamed bool
	API          cluster.Connector
	Options      deploy.Options
}

// Work returns the step's.
func (s Step) Work() engine.Work {
	return engine.Work{Run: cluster.Connected(s.API, s.run), Verify: cluster.Checked(s.API, s.verify), Fingerprint: func(context.Context) string {
		return fingerprint.Of(append([]any{fingerprint.Map(s.marks(), marksForm)}, manifest.Contents(s.deployments())...)...)
	}}
}

// marksForm is frozen: the journals of existing clusters depend on each name and on their order.
func marksForm(m kube.NodeMarks) fingerprint.Form {
	return fingerprint.Form{}.With("Annotations", m.Annotations).With("RemovedLabels", m.RemovedLabels)
}

func (s Step) marks() map[string]kube.NodeMarks {
	marks := map[string]kube.NodeMarks{}
	for name, machine := range s.Terraform.Machines {
		if len(machine.Annotations)+len(machine.RemovedLabels) > 0 {
			marks[name] = kube.NodeMarks{Annotations: machine.Annotations, RemovedLabels: machine.RemovedLabels}
		}
	}
	return marks
}

func (s Step) deployments() (objects []manifest.Object) {
	for _, set := range s.Terraform.Workers {
		objects = append(objects, terraform.Deployment(set, s.Cluster))
	}
	return objects
}

func (s Step) run(ctx context.Context, client *kube.Client, out *engine.Output) error {
	marks := s.marks()
	if s.NodesRenamed && len(marks) > 0 {
		out.Warnf("Terraform's annotations and label removals are left out: with kube_override_hostname, kud does not know the nodes' names")
		marks = nil
	}
	for _, name := range slices.Sorted(maps.Keys(marks)) {
		if err := client.Nodes().Mark(ctx, name, marks[name]); err != nil {
			return fmt.Errorf("the annotations and labels of the node %s: %w", name, err)
		}
	}
	if len(s.Terraform.Workers) == 0 {
		return nil
	}
	served, err := client.Serves(terraform.MachineDeployment)
	if err == nil {
		s.Cluster.Version, err = client.Version()
	}
	switch {
	case err != nil:
		return err
	case !served:
		return s.notCreated("the cluster does not serve "+terraform.MachineDeployment.APIVersion, "Install machine-controller as an addon", out)
	case s.Cluster.Provider == "":
		return s.notCreated("no cloud is named", "Set cloud_provider in kubeone_hosts", out)
	}
	// It does not wait for the machines, which are machine-controller's work.
	return s.Options.On(client, out).Install(ctx, deploy.Loose(plan.Machines, s.deployments()), nil)
}

// notCreated skips the step, so that the next apply tries again.
func (s Step) notCreated(why, next string, out *engine.Output) error {
	var names []string
	for _, object := range s.deployments() {
		names = append(names, object.Name)
	}
	out.Warnf("the workers of kubeone_workers were not created (%s): %s. %s, and apply again.", strings.Join(names, ", "), why, next)
	return engine.Skip(why)
}

func (s Step) verify(ctx context.Context, client *kube.Client, out *engine.Output) (string, error) {
	for name, marks := range s.marks() {
		if s.NodesRenamed {
			break
		}
		if marked, err := client.Nodes().IsMarked(ctx, name, marks); err != nil || !marked {
			return "the node " + name + " has other labels or annotations than Terraform says", err
		}
	}
	if len(s.Terraform.Workers) == 0 {
		return "", nil
	}
	return s.Options.On(client, out).Verify(ctx, plan.Machines)
}
