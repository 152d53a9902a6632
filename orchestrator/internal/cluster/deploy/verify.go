package deploy

import (
	"context"
	"slices"

	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/kubernetes/manifest"
)

// Verify returns what is missing of an installed addon or does not serve, or "".
func (c Cluster) Verify(ctx context.Context, name string) (fault string, err error) {
	ledger, err := ReadLedger(ctx, c.Client)
	if err != nil {
		return "", err
	}
	entry := ledger.Entry(name)
	if entry.Format == 0 {
		return "the cluster has no record of it", nil
	}
	for _, ref := range slices.Concat(entry.Made, entry.Borrowed) {
		if fault, err := c.verify(ctx, ref); fault != "" || err != nil {
			return fault, err
		}
	}
	return "", nil
}

func (c Cluster) verify(ctx context.Context, ref manifest.Ref) (fault string, err error) {
	if ref.Kind == "Job" || ref.Kind == "Pod" {
		return "", nil // it may be removed when it is done
	}
	if ref.IsWorkload() && !c.NoWait {
		return c.Client.WorkloadFault(ctx, ref)
	}
	if !isRelease(ref) {
		if exists, err := c.Client.Exists(ctx, ref); exists || err != nil {
			return "", err
		}
		return ref.String() + " is gone", nil
	}
	current, err := helm.Find(c.Client, ref.Namespace, ref.Name, c.Out)
	if err != nil {
		return "", err
	}
	if !current.Deployed() {
		return "the release " + ref.Name + " is not deployed", nil
	}
	objects, err := current.Objects()
	for _, object := range objects {
		if object.Namespace == "" {
			object.Namespace = ref.Namespace
		}
		if fault, err := c.verify(ctx, object.Ref); fault != "" || err != nil {
			return fault, err
		}
	}
	return "", err
}
