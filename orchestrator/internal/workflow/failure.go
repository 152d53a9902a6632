package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/report/diagnose"
)

// pauses holds the waits before each further attempt. One of kubespray costs minutes.
var pauses = map[string][]time.Duration{
	plan.Kubespray:       {30 * time.Second},
	plan.AddonSetup:      {5 * time.Second},
	plan.KataChartPull:   {5 * time.Second},
	plan.Kata:            {5 * time.Second, 15 * time.Second},
	plan.CloudSetup:      {5 * time.Second},
	plan.CloudController: {5 * time.Second, 15 * time.Second},
	plan.CSI:             {5 * time.Second, 15 * time.Second},
	plan.Manifests:       {3 * time.Second, 10 * time.Second},
	plan.Addon:           {3 * time.Second, 10 * time.Second, 20 * time.Second},
}

// withRetries tries a step again only after an error that is known to pass.
func (s *session) withRetries(ctx context.Context, step plan.Step, out *engine.Output) error {
	act := s.action(step)
	err := act(ctx, out)
	for _, length := range pauses[plan.Kind(step.Name)] {
		if !isTransient(err) {
			break
		}
		out.Warnf("step %s is tried again in %s: %s", step.Name, length, s.gist(err.Error()))
		if err := pause(ctx, length); err != nil {
			return err
		}
		err = act(ctx, out)
	}
	return err
}

func isTransient(err error) bool {
	if failed, ok := errors.AsType[*ansible.Error](err); ok && len(failed.Failures) > 0 {
		return !slices.ContainsFunc(failed.Failures, func(host ansible.HostFailure) bool { return !diagnose.Transient(host.Message) })
	}
	_, skipped := errors.AsType[engine.Skip](err)
	return err != nil && !skipped && diagnose.Transient(err.Error())
}

// gist masks before it cuts, since half a secret would go unrecognised.
func (s *session) gist(text string) string {
	const longest = 200
	line, _, _ := strings.Cut(s.Secrets.Mask(text), "\n")
	return fmt.Sprintf("%.*s", longest, line)
}

// explain gathers what a person needs to know of a failed step.
func (s *session) explain(failed *engine.StepError) *event.Failure {
	failure := &event.Failure{Step: failed.Step, Message: failed.Err.Error(), Log: failed.Log, Next: s.Again(failed.Step)}
	if run, ok := errors.AsType[*ansible.Error](failed.Err); ok && len(run.Failures) > 0 {
		failure.Task, failure.Message = run.Failures[0].Task, run.Failures[0].Message
		for _, host := range run.Failures {
			failure.Hosts = append(failure.Hosts, host.Host)
		}
	}
	diagnosis := diagnose.Explain(failure.Task + "\n" + failure.Message)
	failure.Cause, failure.Fix = diagnosis.Cause, diagnosis.Fix
	if webhook := diagnose.FailedWebhook(failure.Message); webhook != "" && s.client != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		failure.Cause = strings.TrimSpace(failure.Cause + " " + s.client.DescribeWebhook(ctx, webhook))
	}
	if failure.Cause == "" && failure.Log != "" {
		failure.Next = fmt.Sprintf("kud logs --name %s %s", s.plan.Name, failed.Step)
	}
	return failure
}
