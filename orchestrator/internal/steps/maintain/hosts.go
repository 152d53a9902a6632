package maintain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
)

// hosts runs maintain.sh on some of them.
type hosts struct {
	nodes cluster.Runner
	task  string
	names []string
}

func (h hosts) script(title, verb string, arguments ...string) cluster.Script {
	return cluster.Script{
		Title: title, Files: []string{"kubernetes.sh", "etcd.sh", "restart.sh", "maintain.sh"}, Hosts: h.names,
		Arguments: append([]string{verb, h.task}, arguments...),
	}
}

func (h hosts) tell(ctx context.Context, title, verb string, out *engine.Output, arguments ...string) (cluster.Answers, error) {
	return h.nodes.Script(ctx, h.script(title, verb, arguments...), out)
}

// awaitServing returns once each host has answered that all its components serve.
func (h hosts) awaitServing(ctx context.Context, limit time.Duration, rebooted bool, out *engine.Output) (answers cluster.Answers, err error) {
	script := h.script("Wait for the host", "look", strconv.FormatBool(rebooted))
	script.Impatient = true
	err = kube.Await(ctx, limit, kube.Telling(out.Waits, func(ctx context.Context) (err error) {
		answers, err = h.nodes.Script(ctx, script, ansible.Quiet{Writer: io.Discard})
		for _, host := range h.names {
			if answers[host].First("boot") == "" {
				return errors.New(host + " does not answer: " + out.Summary(errors.Join(err, errors.New("look at its console"))))
			} else if faults := answers[host]["fault"]; len(faults) > 0 {
				return fmt.Errorf("%s: %s", host, strings.Join(faults, "; "))
			}
		}
		return nil
	}))
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("a host does not come back %w", err)
	}
	return answers, err
}
