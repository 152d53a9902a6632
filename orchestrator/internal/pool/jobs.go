package pool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/state"
)

// Clusters does the work on one cluster. file is its cluster.yaml.
type Clusters interface {
	// Machines names each host so that no other machine has that name.
	Machines(ctx context.Context, cfg config.Config) ([]string, error)
	Build(ctx context.Context, file string, progress event.Sink) error
	Wipe(ctx context.Context, file string, progress event.Sink) error
	// Probe returns nil for a cluster that is healthy.
	Probe(ctx context.Context, file string, folder state.Folder) error
}

// file is the cluster.yaml that the pool has written for a slot. It stays as it was built with, until the slot is wiped.
func (p Pool) file(slot string) string { return p.folder(slot).Path("pool", clusterfile.Name) }

func (p Pool) work(ctx context.Context, plan *Plan, j job) error {
	progress := func(e event.Event) {
		e.Slot = j.slot
		p.Events.Emit(e)
	}
	folder := p.folder(j.slot)
	record, err := folder.Load()
	if err != nil {
		return err
	}
	// The pool "a" with the slot "b-c", and "a-b" with "c", would share a folder too.
	owner, _ := os.ReadFile(folder.Path("pool", "owner")) // there is none before the first build
	if record.Kubespray != "" && string(owner) != p.Name {
		return finding.Refuse("cluster-name", fmt.Sprintf("%s holds a cluster that this pool did not build", folder),
			"Give the slot another name.")
	}
	if j.phase == Building || j.withNewFile {
		if err := p.writeCluster(plan, j.wanted); err != nil {
			return err
		}
	}
	if j.phase == Building {
		if err := p.Clusters.Build(ctx, p.file(j.slot), progress); err != nil {
			return err
		}
		// Or one that skips its health check could be built and given up without end.
		return p.probePatiently(ctx, j.slot)
	}
	// A run notes its release before it changes a host, and a reset clears it.
	if record.Kubespray != "" {
		if err := p.Clusters.Wipe(ctx, p.file(j.slot), progress); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(folder.Artifacts()), os.RemoveAll(folder.Path("backups")), folder.SaveJournal(state.Journal{}),
		os.RemoveAll(folder.Record()))
}

func (p Pool) writeCluster(plan *Plan, wanted *Wanted) error {
	dir := p.folder(wanted.Name).Path("pool", "manifests")
	err := errors.Join(os.RemoveAll(dir), state.Replace(p.folder(wanted.Name).Path("pool", "owner"), []byte(p.Name), 0o644))
	var manifests []string
	for name, objects := range wanted.files {
		var content []byte
		for _, object := range objects {
			content = fmt.Appendf(content, "---\n%s\n", object)
		}
		if manifests = []string{dir}; !manifest.IsFileName(name) {
			name = "_" + name + ".yaml"
		}
		err = errors.Join(err, state.Replace(filepath.Join(dir, name), content, 0o600))
	}
	spec, _, _ := plan.spec(wanted.slot) // it has been read once
	content, failed := spec.File(manifests...)
	if err := errors.Join(err, failed); err != nil {
		return err
	}
	return state.Replace(p.file(wanted.Name), content, 0o600)
}

func failureOf(err error, j job) *event.Failure {
	if failed, ok := errors.AsType[*engine.StepError](err); ok && failed.Failure != nil {
		return failed.Failure
	}
	return &event.Failure{Step: map[Phase]string{Building: "build", Used: "wipe"}[j.phase], Message: err.Error()}
}
