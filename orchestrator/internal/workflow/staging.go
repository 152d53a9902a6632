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

	"kud/orchestrator/internal/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/fingerprint"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
)

// staged is a host's report of stage.yml.
type staged struct {
	Faults []struct {
		Message string
		// Certain marks a fault that kubespray's own download would meet too.
		Certain bool
	}
	Pull json.RawMessage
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
	reports, err := runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "stage.yml"), Vars: extra, Hosts: s.members()}, out)
	if _, failed := errors.AsType[*ansible.Error](err); err != nil && !failed {
		return nil, err
	}
	pulls, wrong := map[string]any{}, &ansible.Error{Status: 2}
	for _, host := range slices.Sorted(maps.Keys(reports)) {
		var report staged
		if err := json.Unmarshal(reports[host], &report); err != nil {
			return nil, fmt.Errorf("the report of host %s: %w", host, err)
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

// runStaged runs cluster.yml without its downloads. The images are pulled beside it, from when
// there is a runtime, and kubeadm does not start without them: its time limit is not for pulling.
func (s *session) runStaged(ctx context.Context, runner ansible.Runner, cluster ansible.Playbook, pulls map[string]any, out *engine.Output) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	held, gate, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = held.Close() }()
	cluster.SkipTags, cluster.Gate = append(cluster.SkipTags, "download"), &ansible.Gate{Play: kubespray.PlayThatNeedsImages, Pipe: held}

	runtimeIsUp, pulled := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(pulled)
		defer func() { _ = gate.Close() }()
		select {
		case <-ctx.Done():
		case <-runtimeIsUp:
			if err := s.pullImages(ctx, runner, pulls, out); err != nil {
				stop(err)
			}
		}
	}()
	_, err = runner.Run(ctx, cluster, watcher{out, func(play string) {
		select {
		case <-pulled:
			return
		default:
		}
		if play == kubespray.PlayThatNeedsImages {
			out.Progress(event.Task, "Wait for the images")
		}
		if play == kubespray.PlayAfterRuntime || play == kubespray.PlayThatNeedsImages {
			select {
			case runtimeIsUp <- struct{}{}:
			default:
			}
		}
	}})
	stop(nil)
	<-pulled
	return err
}

// quiet keeps a run beside kubespray's out of the display.
type quiet struct{ io.Writer }

func (quiet) Progress(event.Kind, string) {}

func (s *session) pullImages(ctx context.Context, runner ansible.Runner, pulls map[string]any, out *engine.Output) error {
	path, err := runner.WriteJSON("pulls", map[string]any{"all": map[string]any{"hosts": pulls}})
	if err != nil {
		return err
	}
	runner.Inventories = append(slices.Clone(runner.Inventories), path)
	_, err = runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "pull.yml")}, quiet{out})
	return err
}
