package kubespray

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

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

// errNotStaged leaves the downloads to kubespray.
var errNotStaged = errors.New("the downloads are not staged")

// stager downloads kubespray's files while it starts, and its images while it runs.
type stager struct {
	plan      *plan.Plan
	kubespray cluster.Kubespray
	nodes     cluster.Runner
	// files waits for them. After that, pulls holds the images to pull, by host.
	files func() error
	pulls map[string]any
	// gaveUp is set once it is known that kubespray downloads for itself.
	gaveUp atomic.Bool
}

// startStaging returns nil where kubespray is to download for itself. Call end in any case.
func (s Step) startStaging(ctx context.Context, out *engine.Output) (_ *stager, end func()) {
	if !s.Plan.Uses(plan.Staging) {
		return nil, func() {}
	}
	if fingerprint.Path(filepath.Join(s.Kubespray.Tools.Kubespray, kubespray.DownloadTasks)) != s.Plan.Tuning.DownloadTasks {
		out.Notef("kubespray downloads for itself: its %s is not that of a release", kubespray.DownloadTasks)
		return nil, func() {}
	}
	started := &stager{plan: s.Plan, kubespray: s.Kubespray, nodes: s.Nodes}
	started.files, end = inBackground(ctx, out, func(ctx context.Context, out *engine.Output) (err error) {
		started.pulls, err = started.stage(ctx, out)
		return err
	})
	return started, end
}

// inBackground starts some work. wait returns its result, as often as it is called, and end stops it.
func inBackground(ctx context.Context, out *engine.Output, work func(context.Context, *engine.Output) error) (wait func() error, end func()) {
	ctx, stop := context.WithCancel(ctx)
	wait = sync.OnceValue(func() error { return work(ctx, out) })
	go func() { _ = wait() }()
	return wait, func() {
		stop()
		_ = wait()
	}
}

// await waits for the files.
func (s *stager) await(out *engine.Output) error {
	out.Progress(event.Task, "Wait for the files")
	return s.files()
}

// beside readies a playbook that runs beside another. They share no connection: one through a bastion ends with the playbook that opened it.
func (s *stager) beside(playbook cluster.Playbook) cluster.Playbook {
	return s.kubespray.Optimized(playbook).WithEnv("ANSIBLE_SSH_CONTROL_PATH_DIR=" + s.kubespray.Work.Path("ssh2"))
}

func (s *stager) stage(ctx context.Context, out *engine.Output) (map[string]any, error) {
	// Facts from before kubespray's bootstrap, such as the host's name, must not reach kubespray.
	playbook := s.beside(s.kubespray.Own("stage.yml", s.kubespray.Members...)).WithEnv("ANSIBLE_CACHE_PLUGIN=memory")
	// The list of a proxy's exceptions needs every host's facts.
	if limit := slices.Concat(s.plan.Change.Batches...); limit != nil && !s.plan.Record.Proxied {
		playbook.Hosts, playbook.Limit = limit, limit
	}
	reports, err := ansible.Decode[staged](s.nodes.Run(ctx, playbook, ansible.Quiet{Writer: out}))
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
		s.gaveUp.Store(true)
		return nil, errNotStaged
	}
	return pulls, nil
}

// run runs a playbook without its downloads. It waits at one gate for the files and the facts, before it changes a host. The images are pulled
// from when there is a runtime, and it waits for them at a second gate. It is stopped only at a gate: anywhere else, it could be between a service's
// new configuration and its restart.
func (s *stager) run(ctx context.Context, playbook cluster.Playbook, facts func() error, out *engine.Output) error {
	if s.gaveUp.Load() {
		return errNotStaged
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	afterRuntime, needsImages := s.plan.Tuning.Cluster.AfterRuntime, s.plan.Tuning.Cluster.NeedsImages
	if s.plan.Change.Playbook == kubespray.Scale {
		afterRuntime, needsImages = s.plan.Tuning.Scale.AfterRuntime, s.plan.Tuning.Scale.NeedsImages
	} else if !s.plan.Live.NoCluster {
		needsImages = afterRuntime // no running pod is changed before its image is there
	}
	pull := sync.OnceValue(func() error { return s.pull(ctx, playbook.Limit, out) })
	awaited := map[string]func() error{
		kubespray.Bootstrap: func() error { return cmp.Or(s.await(out), facts()) },
		needsImages: func() error {
			out.Progress(event.Task, "Wait for the images")
			return pull()
		},
	}
	gates := map[string]*os.File{}
	playbook.SkipTags, playbook.Gates = append(playbook.SkipTags, "download"), map[string]*os.File{}
	for play := range awaited {
		held, gate, err := os.Pipe()
		if err != nil {
			return err
		}
		defer func() { _, _ = held.Close(), gate.Close() }()
		playbook.Gates[play], gates[play] = held, gate
	}

	var background sync.WaitGroup
	_, err := s.nodes.Run(ctx, playbook, ansible.Watched{Reporter: out, Watch: func(kind event.Kind, play string) {
		switch await := awaited[play]; {
		case kind != event.Play:
		case await != nil:
			background.Go(func() {
				if err := await(); err != nil {
					stop(err)
				} else {
					_ = gates[play].Close()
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

func (s *stager) pull(ctx context.Context, limit []string, out *engine.Output) error {
	if err := s.files(); err != nil {
		return err
	}
	images := s.beside(cluster.Own("pull.yml"))
	images.Limit, images.Overlays = limit, []any{ansible.Group("all", s.pulls)}
	_, err := s.nodes.Run(ctx, images, ansible.Quiet{Writer: out})
	return err
}
