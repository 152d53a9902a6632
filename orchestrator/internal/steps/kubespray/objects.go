package kubespray

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/render"
)

// firstStart is how long a new workload is waited for. kubespray itself waits for none.
const firstStart = 30 * time.Second

// objects are those that kubespray applies.
type objects struct {
	// rendered is nil when kubespray's templates could not be rendered.
	rendered *render.Report
	api      cluster.Connector
	timeout  time.Duration
}

func (s Step) objects() objects { return objects{s.Rendered, s.API, s.Roller.Timeout} }

// change has run apply those that read a changed variable. If a workload that served does not serve with that, they are put back.
func (o objects) change(ctx context.Context, run func(context.Context) error, out *engine.Output) (undone bool, err error) {
	client, err := o.api.Connect(ctx, time.Minute, out)
	if err != nil {
		return true, err
	}
	refs := manifest.Refs(o.rendered.Objects(true))
	var serving, others []manifest.Ref
	for _, ref := range refs {
		if ref.IsWorkload() && client.Ready(ctx, ref) == nil {
			serving = append(serving, ref)
		} else {
			others = append(others, ref)
		}
	}
	revert, err := client.Save(ctx, refs)
	if err != nil {
		return true, err
	}
	target := deploy.Options{Timeout: o.timeout}.On(client, out)
	if err = run(ctx); err == nil {
		err = target.AwaitWorkloads(ctx, serving)
	}
	if err != nil && ctx.Err() == nil && len(refs) > 0 {
		if failed := errors.Join(revert(ctx), target.AwaitWorkloads(ctx, serving)); failed != nil {
			return false, engine.Final{Err: fmt.Errorf("%w\nThe old objects do not serve either: %w", err, failed)}
		}
		return true, engine.Final{Err: fmt.Errorf("%w\nThe objects that were there before are as they were, and serve", err)}
	} else if err != nil {
		return false, err
	}
	if target.Timeout = min(o.timeout, firstStart); len(refs) > 0 {
		if err := target.AwaitWorkloads(ctx, others); err != nil {
			out.Warnf("%v", err)
		}
		o.note(ctx, client, refs, out)
	}
	return false, nil
}

// noteAll follows a whole playbook. It serves only the search for drift, and so fails nothing.
func (o objects) noteAll(ctx context.Context, out *engine.Output) {
	if client, err := o.api.Connect(ctx, 0, out); err == nil {
		o.note(ctx, client, nil, out)
	}
}

// forgetUnrendered leaves the objects of an application that is turned off to the user, who may delete them.
func (o objects) forgetUnrendered(ctx context.Context, out *engine.Output) {
	client, err := o.api.Connect(ctx, 0, out)
	if err != nil {
		return
	}
	applied, _ := deploy.ReadApplied(ctx, client) // the next comparison tells of that
	rendered := manifest.Set{}
	for _, object := range o.rendered.Objects(false) {
		rendered.Add(client.Scoped(object.Ref))
	}
	before := applied[deploy.OfKubespray]
	if kept := slices.DeleteFunc(slices.Clone(before), func(object manifest.Object) bool { return !rendered.Has(object.Ref) }); len(kept) < len(before) {
		deploy.Options{}.On(client, out).NoteApplied(ctx, deploy.OfKubespray, kept)
	}
}

// note keeps what some objects were given, or without any, what all were.
func (o objects) note(ctx context.Context, client *kube.Client, refs []manifest.Ref, out *engine.Output) {
	target := deploy.Options{}.On(client, out)
	applied, err := deploy.ReadApplied(ctx, client)
	kept := applied[deploy.OfKubespray]
	if refs == nil {
		if refs = manifest.Refs(kept); o.rendered != nil {
			refs = manifest.Refs(o.rendered.Objects(false))
		}
		kept = nil
	}
	var fresh []manifest.Object
	if err == nil {
		fresh, err = target.LastApplied(ctx, refs)
	}
	if err != nil {
		out.Warnf("kud will not notice edits to kubespray's objects: %s", out.Summary(err))
		return
	}
	replaced := manifest.SetOf(manifest.Refs(fresh))
	kept = slices.DeleteFunc(kept, func(object manifest.Object) bool { return replaced.Has(object.Ref) })
	target.NoteApplied(ctx, deploy.OfKubespray, append(kept, fresh...))
}
