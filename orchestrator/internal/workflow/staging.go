package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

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

// stage puts kubespray's files on the nodes, and returns the images to pull, by host.
// It returns nil where kubespray is to download for itself.
func (s *session) stage(ctx context.Context, runner ansible.Runner, extra map[string]any, out *engine.Output) (map[string]any, error) {
	if !s.plan.Uses(plan.Staging) {
		return nil, nil
	}
	if fingerprint.Path(filepath.Join(s.tools.Kubespray, kubespray.DownloadTasks)) != kubespray.VerifiedDownloadTasks {
		out.Notef("kubespray downloads for itself: its %s is not that of a release", kubespray.DownloadTasks)
		return nil, nil
	}
	// Facts from before kubespray's bootstrap, such as the host's name, must not reach kubespray.
	runner.Env = append(slices.Clone(runner.Env), "ANSIBLE_CACHE_PLUGIN=memory")
	playbook := ansible.Playbook{Path: s.workPath("playbooks", "stage.yml"), Vars: extra, Hosts: s.members()}
	// The list of a proxy's exceptions needs every host's facts.
	if limit := slices.Concat(s.plan.Change.Batches...); limit != nil && !s.plan.Record.Proxied {
		playbook.Hosts, playbook.Limit = limit, limit
	}
	reports, err := runner.Run(ctx, playbook, out)
	if _, failed := errors.AsType[*ansible.Error](err); err != nil && !failed {
		return nil, err
	}
	pulls, wrong := map[string]any{}, &ansible.Error{Status: 2}
	for _, host := range slices.Sorted(maps.Keys(reports)) {
		var report staged
		if err := json.Unmarshal(reports[host], &report); err != nil {
			return nil, fmt.Errorf("the report of host %s: %w", host, err)
		}
		for name, value := range report.Pull {
			report.Pull[name] = ansible.Text(fmt.Sprint(value))
		}
		pulls[host] = map[string]any{"kud_pull": report.Pull}
		for _, fault := range report.Faults {
			err = errors.New(host + ": " + fault.Message)
			if fault.Certain {
				wrong.Reason, wrong.Failures = err.Error(), append(wrong.Failures, ansible.HostFailure{Host: host, Task: "Stage kubespray's downloads", Message: fault.Message})
				break
			}
		}
	}
	if len(wrong.Failures) > 0 {
		return nil, wrong
	}
	if err != nil {
		out.Warnf("kubespray downloads for itself, which is slower: %s", s.gist(err.Error()))
		return nil, nil
	}
	return pulls, nil
}

// watcher calls a function when a play starts.
type watcher struct {
	ansible.Reporter
	onPlay func(name string)
}

func (w watcher) Progress(kind event.Kind, name string) {
	w.Reporter.Progress(kind, name)
	if kind == event.Play {
		w.onPlay(name)
	}
}

// runStaged runs a playbook without its downloads. The images are pulled beside it, from when there
// is a runtime. kubespray waits at a gate until they are there, and is stopped there if they are
// not: anywhere else, it could be between a service's new configuration and its restart.
func (s *session) runStaged(ctx context.Context, runner ansible.Runner, cluster ansible.Playbook, pulls map[string]any, out *engine.Output) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	held, gate, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _, _ = held.Close(), gate.Close() }()
	afterRuntime, needsImages := kubespray.PlayAfterRuntime, kubespray.PlayThatNeedsImages
	if s.plan.Change.Playbook == kubespray.Scale {
		afterRuntime, needsImages = kubespray.ScalePlayAfterRuntime, kubespray.ScalePlayThatNeedsImages
	} else if !s.plan.Live.NoCluster {
		needsImages = afterRuntime // no living pod is changed before its image is there
	}
	cluster.SkipTags, cluster.Gate = append(cluster.SkipTags, "download"), &ansible.Gate{Play: needsImages, Pipe: held}

	var background sync.WaitGroup
	pull := sync.OnceValue(func() error { return s.pullImages(ctx, pulls, cluster.Limit, out) })
	_, err = runner.Run(ctx, cluster, watcher{out, func(play string) {
		switch play {
		case cluster.Gate.Play:
			out.Progress(event.Task, "Wait for the images")
			background.Go(func() {
				if err := pull(); err != nil {
					stop(err)
				} else {
					_ = gate.Close()
				}
			})
		case afterRuntime:
			background.Go(func() { _ = pull() }) // the gate reports it
		}
	}})
	stop(nil)
	background.Wait()
	return err
}

// quiet keeps a run beside kubespray's out of the display.
type quiet struct{ io.Writer }

func (quiet) Progress(event.Kind, string) {}

func (s *session) pullImages(ctx context.Context, pulls map[string]any, limit []string, out *engine.Output) error {
	runner, err := withInventory(s.tunedAnsible(), map[string]any{"all": map[string]any{"hosts": pulls}})
	if err != nil {
		return err
	}
	_, err = runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "pull.yml"), Limit: limit}, quiet{out})
	return err
}
