package kubespray

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
)

// staged is a host's report of stage.yml.
type staged struct {
	Faults []struct {
		Message string
		// Certain marks a fault that kubespray's own download would meet too.
		Certain bool
	}
	// Pull holds the variables of pull.sh.
	Pull map[string]any
}

// stager downloads kubespray's files before it runs, and its images beside it.
type stager struct {
	plan      *plan.Plan
	kubespray cluster.Kubespray
	nodes     cluster.Runner
}

// stage puts the files on the nodes, and returns the images to pull, by host. It returns nil where kubespray is to download for itself.
func (s stager) stage(ctx context.Context, out *engine.Output) (map[string]any, error) {
	if !s.plan.Uses(plan.Staging) {
		return nil, nil
	}
	if fingerprint.Path(filepath.Join(s.kubespray.Tools.Kubespray, kubespray.DownloadTasks)) != s.plan.Tuning.DownloadTasks {
		out.Notef("kubespray downloads for itself: its %s is not that of a release", kubespray.DownloadTasks)
		return nil, nil
	}
	// Facts from before kubespray's bootstrap, such as the host's name, must not reach kubespray.
	playbook := s.kubespray.Optimized(s.kubespray.Own("stage.yml", s.kubespray.Members...)).WithEnv("ANSIBLE_CACHE_PLUGIN=memory")
	// The list of a proxy's exceptions needs every host's facts.
	if limit := slices.Concat(s.plan.Change.Batches...); limit != nil && !s.plan.Record.Proxied {
		playbook.Hosts, playbook.Limit = limit, limit
	}
	reports, err := ansible.Decode[staged](s.nodes.Run(ctx, playbook, out))
	if _, failed := errors.AsType[*ansible.Error](err); err != nil && !failed {
		return nil, err
	}
	pulls, wrong := map[string]any{}, &ansible.Error{Status: 2}
	for _, host := range slices.Sorted(maps.Keys(reports)) {
		report := reports[host]
		for name, value := range report.Pull {
			report.Pull[name] = ansible.Text(fmt.Sprint(value))
		}
		pulls[host] = map[string]any{"kud_pull": report.Pull}
		for _, fault := range report.Faults {
			if err = errors.New(host + ": " + fault.Message); fault.Certain {
				wrong.Reason = err.Error()
				wrong.Failures = append(wrong.Failures, ansible.HostFailure{Host: host, Task: "Stage kubespray's downloads", Message: fault.Message})
				break
			}
		}
	}
	if len(wrong.Failures) > 0 {
		return nil, wrong
	} else if err != nil {
		out.Warnf("kubespray downloads for itself, which is slower: %s", out.Summary(err))
		return nil, nil
	}
	return pulls, nil
}

// run runs a playbook without its downloads. The images are pulled beside it, from when there is a runtime. kubespray waits at a gate
// until they are there, and is stopped there if they are not: anywhere else, it could be between a service's new configuration and its restart.
func (s stager) run(ctx context.Context, playbook cluster.Playbook, pulls map[string]any, out *engine.Output) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	held, gate, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _, _ = held.Close(), gate.Close() }()

	afterRuntime, needsImages := s.plan.Tuning.Cluster.AfterRuntime, s.plan.Tuning.Cluster.NeedsImages
	if s.plan.Change.Playbook == kubespray.Scale {
		afterRuntime, needsImages = s.plan.Tuning.Scale.AfterRuntime, s.plan.Tuning.Scale.NeedsImages
	} else if !s.plan.Live.NoCluster {
		needsImages = afterRuntime // no running pod is changed before its image is there
	}
	playbook.SkipTags, playbook.Gate = append(playbook.SkipTags, "download"), &ansible.Gate{Play: needsImages, Pipe: held}
	pull := sync.OnceValue(func() error {
		images := s.kubespray.Optimized(cluster.Own("pull.yml"))
		images.Limit, images.Overlays = playbook.Limit, []any{ansible.Group("all", pulls)}
		_, err := s.nodes.Run(ctx, images, ansible.Quiet{Writer: out})
		return err
	})
	var background sync.WaitGroup
	_, err = s.nodes.Run(ctx, playbook, ansible.Watched{Reporter: out, Watch: func(kind event.Kind, play string) {
		switch {
		case kind != event.Play:
		case play == needsImages:
			out.Progress(event.Task, "Wait for the images")
			background.Go(func() {
				if err := pull(); err != nil {
					stop(err)
				} else {
					_ = gate.Close()
				}
			})
		case play == afterRuntime:
			background.Go(func() { _ = pull() }) // the gate reports it
		}
	}})
	stop(nil)
	background.Wait()
	return err
}
