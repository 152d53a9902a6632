package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/report/diagnose"
)

const eventLog = "events.jsonl"

type maskedLog struct {
	io.WriteCloser
	file *os.File
}

func (l maskedLog) Close() error { return errors.Join(l.WriteCloser.Close(), l.file.Close()) }

func (r *run) openLog(name string) (io.WriteCloser, string, error) {
	file, err := r.Folder.OpenLog(name)
	if err != nil {
		return nil, "", fmt.Errorf("opening its log: %w", err)
	}
	var out io.Writer = file
	if r.request.Echo != nil {
		out = io.MultiWriter(file, r.request.Echo)
	}
	return maskedLog{r.request.Secrets.Writer(out), file}, file.Name(), nil
}

// explain gathers what a person needs to know of a failed step.
func (r *run) explain(failed *engine.StepError) *event.Failure {
	failure := &event.Failure{Step: failed.Step, Message: failed.Err.Error(), Log: failed.Log, Next: r.request.Again(failed.Step)}
	var advice string
	if playbook, ok := errors.AsType[*ansible.Error](failed.Err); ok && len(playbook.Failures) > 0 {
		_, advice, _ = strings.Cut(failure.Message, playbook.Error()) // what the step has added, such as the state that it leaves
		failure.Task, failure.Message = playbook.Failures[0].Task, playbook.Failures[0].Message
		for _, host := range playbook.Failures {
			failure.Hosts = append(failure.Hosts, host.Host)
		}
	}
	diagnosis := diagnose.Explain(failure.Task + "\n" + failure.Message)
	failure.Cause, failure.Fix, failure.Message = diagnosis.Cause, diagnosis.Fix, failure.Message+advice
	if webhook, client := diagnose.FailedWebhook(failure.Message), r.api.Client(); webhook != "" && client != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		failure.Cause = strings.TrimSpace(failure.Cause + " " + client.DescribeWebhook(ctx, webhook))
	}
	if failure.Cause == "" && failure.Log != "" {
		failure.Next = fmt.Sprintf("kud logs --name %s %s", r.Config.Name, failed.Step)
	}
	return failure
}

func (r *run) outcome(err error) event.Event {
	ended := event.Event{Kind: event.RunEnded, Status: event.Passed, FailedTests: r.failedTests}
	switch {
	case err != nil:
		ended.Status, ended.Message = event.Failed, err.Error()
		if refusal, ok := errors.AsType[finding.Refusal](err); ok {
			ended.Findings = finding.Findings(refusal)
		} else if failed, ok := errors.AsType[*engine.StepError](err); ok {
			ended.Failure = failed.Failure
		}
	case r.Goal != plan.Backup && r.Goal != plan.Reset:
		ended.Message = fmt.Sprintf("To use cluster %s: export KUBECONFIG=%s", r.Config.Name,
			shellescape.Quote(cmp.Or(r.Config.Kubeconfig, r.Folder.Kubeconfig())))
		if r.api.Tunnelled() {
			ended.Message += "\nkud's SSH tunnel ends with this run: from here, kubectl needs a route of its own to the API server."
		}
	}
	return ended
}
