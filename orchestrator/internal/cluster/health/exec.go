package health

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kud/orchestrator/internal/driver/kube"
)

// kubeletTimeout is enough for an approver that has just been installed to sign a kubelet's certificate.
const kubeletTimeout = 45 * time.Second

// backendError is the API server's failure to connect to a kubelet. It says nothing about the pod network.
type backendError struct{ error }

func markBackendError(err error) error {
	if err != nil && strings.Contains(err.Error(), "error dialing backend") {
		return backendError{err}
	}
	return err
}

// awaitExec waits as kube.Await does, but no longer than timeout for a kubelet that runs no command at all.
func (c *Check) awaitExec(ctx context.Context, pod *corev1.Pod, timeout time.Duration, try func(context.Context) error) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	lastReached := time.Now()
	return kube.Await(ctx, c.Limit, func(ctx context.Context) error {
		err := try(ctx)
		backend, unreached := errors.AsType[backendError](err)
		if !unreached {
			lastReached = time.Now()
			return err
		}
		err = fmt.Errorf("the API server cannot run a command in a pod on %s: %w", pod.Spec.NodeName, backend.error)
		if time.Since(lastReached) >= timeout {
			giveUp(err)
		}
		return err
	})
}
