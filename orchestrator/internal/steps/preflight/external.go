package preflight

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
)

// External asks the API server of a cluster that kud reaches by a kubeconfig alone.
type External struct {
	Cluster *load.Cluster
	API     cluster.Connector
	Store   *cluster.Store
	// OnConnect holds what a run does first with a connection.
	OnConnect []cluster.APIAction
}

// Work returns the step's.
func (e External) Work() engine.Work { return engine.Work{Run: cluster.Connected(e.API, e.run)} }

func (e External) run(ctx context.Context, client *kube.Client, out *engine.Output) error {
	version, err := client.Version()
	machines, listErr := client.Nodes().List(ctx)
	_, policyErr := kata.OpenWebhook(ctx, client)
	if err := cmp.Or(err, listErr); err != nil {
		return err
	} else if policyErr != nil && !errors.Is(policyErr, kata.ErrNoPolicyAPI) {
		return policyErr
	}
	for _, act := range e.OnConnect {
		if err := act(ctx, client, out); err != nil {
			return err
		}
	}
	if e.Cluster.Config.Prune {
		ledger, err := e.Store.ReadLedger(ctx, client)
		if e.Cluster.Deployed = ledger.Deployed(); err != nil {
			return err
		}
	}
	var runtimes []string
	for _, machine := range machines {
		runtimes = append(runtimes, machine.Runtime)
	}
	slices.Sort(runtimes)
	e.Cluster.External = &plan.External{
		Version: version, Runtime: strings.Join(slices.Compact(runtimes), " and "), PolicyAPI: policyErr == nil,
		Machines: fingerprint.Of(fingerprint.List(machines, machineForm)),
	}
	out.Notef("Kubernetes %s on %d nodes", version, len(machines))
	return nil
}

// machineForm is frozen: the journals of existing clusters depend on each name and on their order.
func machineForm(m kube.Machine) fingerprint.Form {
	return fingerprint.Form{}.With("Name", m.Name).With("ID", m.ID).With("Runtime", m.Runtime).
		With("ControlPlane", m.ControlPlane).With("Worker", m.Worker)
}
