package kata

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kud/orchestrator/internal/driver/kube"
)

// Exempt runs an addon's installation, and keeps the webhook out of the
// namespaces that appear meanwhile, for good. A playbook does not say which
// namespaces are its own, so each is reported to exempted.
func Exempt(ctx context.Context, client *kube.Client, install func() error, exempted func(namespace string)) (err error) {
	known, err := client.Namespaces(ctx)
	if err != nil {
		return err
	}
	// What follows must happen after a signal too.
	cleanUp := context.WithoutCancel(ctx)
	release, err := hold(ctx, client, known)
	defer func() { err = errors.Join(err, release(cleanUp)) }()
	if err != nil {
		return err
	}

	installed := make(chan error)
	go func() { installed <- install() }()
	for {
		select {
		case err := <-installed:
			return errors.Join(err, kube.Await(cleanUp, takesEffect, func(ctx context.Context) error { return labelNew(ctx, client, known, exempted) }))
		case <-time.After(time.Second):
			// As they appear, in case kud is killed. The last round reports errors.
			_ = labelNew(ctx, client, known, exempted)
		}
	}
}

// hold confines a permanent webhook to the known namespaces: an addon's first
// pods come sooner than kud's label.
func hold(ctx context.Context, client *kube.Client, known []string) (release func(context.Context) error, err error) {
	nothing := func(context.Context) error { return nil }
	webhook, err := OpenWebhook(ctx, client)
	if errors.Is(err, ErrNoPolicyAPI) {
		return nothing, nil
	} else if err != nil {
		return nothing, err
	}
	existing, _, err := webhook.current(ctx)
	if err != nil || existing.lifetime != permanent {
		return nothing, err
	}
	release = func(ctx context.Context) error {
		if err := webhook.apply(ctx, existing); err != nil {
			return err
		}
		return webhook.awaitClass(ctx, func(given string) bool { return given == existing.class })
	}
	held := existing
	held.only = known
	if err := webhook.apply(ctx, held); err != nil {
		return release, err
	}
	return release, webhook.awaitClass(ctx, func(given string) bool { return given != existing.class })
}

func labelNew(ctx context.Context, client *kube.Client, known []string, exempted func(string)) error {
	unlabelled, err := client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: "!" + SkipLabel, FieldSelector: "status.phase=Active"})
	if err != nil {
		return fmt.Errorf("listing namespaces: %w", err)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, SkipLabel, SkipValue)
	for _, namespace := range unlabelled.Items {
		if slices.Contains(known, namespace.Name) {
			continue
		}
		_, err := client.CoreV1().Namespaces().Patch(ctx, namespace.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
		if err == nil {
			exempted(namespace.Name)
		} else if !apierrors.IsNotFound(err) {
			return fmt.Errorf("labelling the namespace %s: %w", namespace.Name, err)
		}
	}
	return nil
}
