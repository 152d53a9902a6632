package cluster

import (
	"context"
	"path"
	"slices"

	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/state"
)

// Objects looks for what steps have left in the cluster. A playbook does not say what it made, so a step notes that in its entry.
type Objects struct {
	Store *Store

	// listed is the last list, and client the connection that gave it.
	listed []string
	client *kube.Client
}

// List returns the cluster's lasting objects, in order.
func (o *Objects) List(ctx context.Context, client *kube.Client) (_ []string, err error) {
	if o.listed, err = client.Objects(ctx); err == nil {
		o.client = client
	}
	return o.listed, err
}

// Missing names one of a step's objects that is gone, or returns "". One list serves all steps that find theirs in it.
func (o *Objects) Missing(ctx context.Context, client *kube.Client, step string) (string, error) {
	for _, object := range o.Store.Journal().Entry(step).Objects {
		if o.client == client && Has(o.listed, object) {
			continue
		}
		if present, err := o.List(ctx, client); err != nil {
			return "", err
		} else if !Has(present, object) {
			return object + " is gone", nil
		}
	}
	return "", nil
}

// Note gives a step's entry those of the present objects that are its own.
func (o *Objects) Note(ctx context.Context, client *kube.Client, step string, isOwn func(object string) bool) error {
	present, err := o.List(ctx, client)
	if err != nil {
		return err
	}
	// Kubernetes gives every namespace these two, and makes them again.
	own := slices.DeleteFunc(slices.Clone(present), func(object string) bool {
		return !isOwn(object) || slices.Contains([]string{"default", "kube-root-ca.crt"}, path.Base(object))
	})
	o.Store.Amend(func(journal *state.Journal) {
		journal.Amend(step, func(entry *state.Entry) { entry.Objects, entry.Before = own, nil })
	})
	return nil
}

// BelongsToAnother reports whether another step has noted an object.
func (o *Objects) BelongsToAnother(object, step string) bool {
	return slices.ContainsFunc(o.Store.Journal().Steps, func(other state.Entry) bool { return other.Step != step && Has(other.Objects, object) })
}

// Has reports whether a sorted list has an object.
func Has(objects []string, object string) bool {
	_, found := slices.BinarySearch(objects, object)
	return found
}

// WorkloadFault says which of the workloads among some objects does not serve, or returns "".
func WorkloadFault(ctx context.Context, client *kube.Client, objects []string) (string, error) {
	for _, object := range objects {
		if ref, is := kube.Workload(object); is {
			if fault, err := client.WorkloadFault(ctx, ref); fault != "" || err != nil {
				return fault, err
			}
		}
	}
	return "", nil
}
