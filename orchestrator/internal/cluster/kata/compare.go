package kata

import (
	"context"

	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/kubernetes/manifest"
)

// Objects returns what the installed release was given.
func Objects(cluster deploy.Cluster) ([]manifest.Object, error) {
	return cluster.ReleaseObjects(namespace, releaseName)
}

// Preview returns what Install would change.
func Preview(ctx context.Context, cluster deploy.Cluster, in Installation, masker diff.Masker) (diff.Changes, error) {
	changes, err := cluster.PreviewRelease(ctx, namespace, releaseName, masker, in.prepare)
	if err != nil {
		return nil, err
	}
	old, err := hasOldContainerd(ctx, cluster.Client)
	if old {
		changes = append(changes, diff.Change{
			Kind: diff.Task, Target: "kata", Cause: diff.Config, Restarts: []string{releaseName},
			Note: "its installer adds Kata to containerd's configuration again",
		})
	}
	return changes, err
}
