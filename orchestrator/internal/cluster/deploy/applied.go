package deploy

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/kubernetes/manifest"
)

const (
	appliedTopic  = "applied"
	appliedFormat = 1
	// atOnce bounds the requests of a comparison.
	atOnce = 8
)

// Applied holds, by owner, the objects as they were last given to the cluster. Helm keeps those of a release itself.
type Applied map[string][]manifest.Object

// OfKubespray is the owner of kubespray's objects.
const OfKubespray = "kubespray"

// OfManifests returns the owner of the objects in an addon's manifests.
func OfManifests(addon string) string { return "manifests/" + addon }

// OfPlaybook returns the owner of the objects that an addon's playbook has applied.
func OfPlaybook(addon string) string { return "playbook/" + addon }

// storedObjects is the content of a Secret kud-applied-OWNER, before it is compressed.
type storedObjects struct {
	Format  int            `json:"format"`
	Owner   string         `json:"owner"`
	Objects []storedObject `json:"objects"`
}

type storedObject struct {
	manifest.Ref
	Content map[string]any `json:"content"`
}

// ReadApplied asks the cluster.
func ReadApplied(ctx context.Context, client *kube.Client) (Applied, error) {
	contents, err := client.SecretNotes(appliedTopic).All(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading what kud has applied: %w", err)
	}
	return parseApplied(contents)
}

func parseApplied(contents [][]byte) (Applied, error) {
	applied := Applied{}
	for _, packed := range contents {
		var stored storedObjects
		unzipper, err := gzip.NewReader(bytes.NewReader(packed))
		if err == nil {
			decoder := json.NewDecoder(io.LimitReader(unzipper, manifest.MaxBytes))
			decoder.UseNumber()
			err = decoder.Decode(&stored)
		}
		if err != nil || stored.Format != appliedFormat {
			return nil, fmt.Errorf("a Secret kud-%s-* in kube-system is damaged, or is a newer kud's\nUse that kud, or delete the Secret", appliedTopic)
		}
		applied[stored.Owner] = []manifest.Object{}
		for _, object := range stored.Objects {
			applied[stored.Owner] = append(applied[stored.Owner], manifest.Object{Ref: object.Ref, Content: object.Content})
		}
	}
	return applied, nil
}

// compared leaves out definitions, which are large, and what may be removed when it is done.
func compared(objects []manifest.Object) []manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object manifest.Object) bool {
		return slices.Contains([]string{manifest.Definition, "Job", "Pod"}, object.Kind)
	})
}

// NoteApplied keeps an owner's objects in the cluster. A failure costs only the comparison, and is a warning.
func (c Cluster) NoteApplied(ctx context.Context, owner string, objects []manifest.Object) {
	stored, notes, key := storedObjects{Format: appliedFormat, Owner: owner}, c.Client.SecretNotes(appliedTopic), Entry{Name: owner}.key()
	for _, object := range compared(objects) {
		stored.Objects = append(stored.Objects, storedObject{object.Ref, object.Content})
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zipper).Encode(stored), zipper.Close())
	if err == nil && len(stored.Objects) > 0 {
		err = notes.Put(ctx, key, packed.Bytes())
	}
	// An older list would show what is applied now as drift.
	if err != nil || len(stored.Objects) == 0 {
		err = cmp.Or(err, notes.Remove(ctx, key))
	}
	if err != nil && ctx.Err() == nil {
		c.Out.Warnf("kud will not notice edits to the objects of %s: %s", owner, c.Out.Summary(err))
	}
}

// LastApplied returns what `kubectl apply` was last given for those of some objects that came that way.
func (c Cluster) LastApplied(ctx context.Context, refs []manifest.Ref) (objects []manifest.Object, err error) {
	found, err := each(ctx, refs, c.Client.LastApplied)
	for _, object := range found {
		if object != nil {
			objects = append(objects, *object)
		}
	}
	return objects, err
}

// PlaybookObjects returns that for objects as the journal lists them.
func (c Cluster) PlaybookObjects(ctx context.Context, listed []string) ([]manifest.Object, error) {
	refs, err := each(ctx, listed, func(_ context.Context, object string) (manifest.Ref, error) { return c.Client.RefOf(object) })
	if err != nil {
		return nil, err
	}
	return c.LastApplied(ctx, slices.DeleteFunc(refs, func(ref manifest.Ref) bool { return ref.Kind == manifest.Definition }))
}

// NotePlaybook keeps what a playbook has applied. Of an object that it has gone on to edit, only the name counts.
func (c Cluster) NotePlaybook(ctx context.Context, addon string, listed []string) error {
	objects, err := c.PlaybookObjects(ctx, listed)
	if err != nil {
		return err
	}
	applied, _ := ReadApplied(ctx, c.Client)                                                                   // the next comparison tells of that
	kept, _ := each(ctx, objects, func(ctx context.Context, object manifest.Object) (manifest.Object, error) { // it returns no error
		if edited, err := c.Client.Edits(ctx, object); edited != nil || err != nil {
			object.Content = manifest.Bare(object.Ref)
		}
		return object, nil
	})
	// A playbook may only name one of kubespray's.
	c.NoteApplied(ctx, OfPlaybook(addon), slices.DeleteFunc(kept, func(object manifest.Object) bool {
		return slices.ContainsFunc(applied[OfKubespray], func(other manifest.Object) bool {
			return other.Ref == object.Ref && fmt.Sprint(other.Content) == fmt.Sprint(object.Content)
		})
	}))
	return nil
}

// ReleaseObjects returns those of a Helm release, or none if it is not there.
func (c Cluster) ReleaseObjects(namespace, name string) ([]manifest.Object, error) {
	current, err := helm.Find(c.Client, namespace, name, io.Discard)
	if err != nil {
		return nil, err
	}
	objects, err := current.Objects()
	return c.placed(objects, namespace), err
}

// placed returns objects under the names that they have in the cluster.
func (c Cluster) placed(objects []manifest.Object, namespace string) []manifest.Object {
	objects = slices.Clone(objects)
	for i := range objects {
		objects[i].Namespace = cmp.Or(objects[i].Namespace, namespace)
		objects[i].Ref = c.Client.Scoped(objects[i].Ref)
	}
	return objects
}

func each[In, Out any](ctx context.Context, items []In, ask func(context.Context, In) (Out, error)) ([]Out, error) {
	answers := make([]Out, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() (err error) {
			answers[i], err = ask(ctx, item)
			return err
		})
	}
	return answers, group.Wait()
}
