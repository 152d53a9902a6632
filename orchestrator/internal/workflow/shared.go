package workflow

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// recallShared takes the cluster's own record where another controller has written it since this one did.
func (s *session) recallShared(ctx context.Context, out *engine.Output) error {
	observed := s.input.Observed
	if observed.Record == "" {
		s.unshared = len(observed.APIVersions) > 0
		if s.input.Record.Kubespray != "" || !s.unshared {
			return nil
		}
		// Neither has a record, so kud did not build it.
		s.ownRelease = kubespray.ForKubernetes(observed.APIVersions[0]).Tag
		return s.chooseAgain(ctx)
	}
	switch shared, err := decodeRecord(observed.Record); {
	case errors.Is(err, state.ErrNewerFormat):
		s.found.Refuse("state", "cannot read the cluster's record, the Secret kube-system/kud-record: "+err.Error(), "Use that kud.")
	case err != nil:
		out.Warnf("the Secret kube-system/kud-record is damaged, and is written anew: %v", err)
		s.unshared = true
	case shared.Journal.Stamp != s.journal.Stamp:
		out.Notef("going by the record that the cluster keeps")
		s.recalled, shared.Journal.Stamp, shared.Journal.Run = shared.Journal.Stamp, s.journal.Stamp, s.journal.Run
		s.input.Record, s.journal = s.input.Record.With(shared.Record), shared.Journal
		return s.chooseAgain(ctx)
	}
	return nil
}

func decodeRecord(encoded string) (state.Shared, error) {
	packed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return state.Shared{}, err
	}
	return state.DecodeShared(packed)
}

// chooseAgain repeats the choices that rest on the record.
func (s *session) chooseAgain(ctx context.Context) error {
	known, release := s.found, s.input.Release
	s.found = nil
	s.recallMirror()
	s.chooseRelease()
	s.findAddons()
	refusal, _ := errors.AsType[finding.Refusal](s.found.Err()) // the rest was said the first time
	s.found = append(known, refusal...)
	if s.input.Release.Tag == release.Tag || s.readOnly || len(refusal) > 0 {
		return nil
	}
	s.tools.Kubespray = ""
	return s.useToolchain(ctx)
}

// share puts the record and the journal into the cluster. Without a connection, a later run does.
func (s *session) share(ctx context.Context) error {
	if s.client == nil || s.isForeign() {
		return nil
	}
	journal := s.journal
	journal.Stamp = rand.Text()
	packed, err := state.Shared{Record: s.plan.Record, Journal: journal}.Encode()
	if err == nil {
		err = s.client.PutRecord(ctx, packed)
	}
	if err != nil {
		return fmt.Errorf("cannot keep kud's record in the cluster: %w", err)
	}
	s.journal.Stamp, s.recalled, s.unshared = journal.Stamp, "", false
	return s.input.Folder.SaveJournal(s.journal)
}

// shareAtEnd also follows a failure or a signal.
func (s *session) shareAtEnd(ctx context.Context) {
	if !s.unshared || !s.consented || s.input.Goal != plan.Apply {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := s.share(ctx); err != nil {
		s.Events.Emit(event.Event{Kind: event.Warning, Message: s.gist(err.Error()) + ". Another controller may repeat this run's steps"})
	}
}
