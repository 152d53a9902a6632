package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"kud/tests/lab/internal/artifact"
	"kud/tests/lab/internal/host"
)

// What Options mean when left empty.
const (
	DefaultNodes       = 2
	DefaultKubeVersion = "1.34.3"
)

// ErrSharedCgroup is what Up returns on cgroup v2 when other processes share the caller's cgroup.
var ErrSharedCgroup = host.ErrSharedCgroup

// Options describe a lab.
type Options struct {
	Nodes int
	// Emulated adds a worker with a kernel of its own and cgroup v2. It is 15 to 30 times slower than the others.
	Emulated bool
	Bastion  bool // the controller reaches the nodes only through a bastion
	Balancer bool // the cluster's address is that of a load balancer outside it
	// Minimal leaves out what a user gets by default: containerd 2, nerdctl, flannel, and kubespray's nginx on each worker.
	// The nodes have containerd 1.7, bring a bridge for a pod network, and reach the first one's API server. The stand-in for kubespray needs that.
	Minimal bool
	// LocalBalancer keeps the nginx in a minimal lab.
	LocalBalancer bool
	KubeVersion   string
	// NextKubeVersion is also on the mirror and in the registry. See Lab.NextVariables.
	NextKubeVersion string
	Log             io.Writer
}

func (o Options) withDefaults() Options {
	o.Nodes = cmp.Or(o.Nodes, DefaultNodes)
	o.KubeVersion = cmp.Or(o.KubeVersion, DefaultKubeVersion)
	if o.Log == nil {
		o.Log = io.Discard
	}
	return o
}

// Prepare fills the cache, so that Up needs no network.
func Prepare(ctx context.Context, opts Options) error {
	if _, err := labFolder(); err != nil {
		return err
	}
	_, err := prepare(ctx, opts.withDefaults())
	return err
}

func cacheFolder() (string, error) { return folderFromEnv("LAB_CACHE", "/var/cache/kud-lab") }

func prepare(ctx context.Context, opts Options) (*artifact.Set, error) {
	cache, err := cacheFolder()
	if err != nil {
		return nil, err
	}
	return artifact.Prepare(ctx, artifact.Options{
		Dir: cache, Source: os.Getenv("LAB_SOURCE"), KubeVersion: opts.KubeVersion, Minimal: opts.Minimal, Emulated: opts.Emulated, Log: opts.Log,
	})
}

// Up replaces any old lab with fresh nodes. The lab outlives both ctx and the caller: only Down ends it.
func Up(ctx context.Context, opts Options) (*Lab, error) {
	opts = opts.withDefaults()
	if opts.Nodes < 1 || opts.Nodes > maxNodes {
		return nil, fmt.Errorf("a lab has 1 to %d nodes, not %d", maxNodes, opts.Nodes)
	}
	if opts.Emulated && (opts.Minimal || opts.Bastion) {
		return nil, errors.New("an emulated node needs the default stack, and no bastion")
	}
	dir, err := labFolder()
	if err != nil {
		return nil, err
	}
	cgroups, err := host.Hierarchies()
	if err != nil {
		return nil, err
	}
	artifacts, err := prepare(ctx, opts)
	if err != nil {
		return nil, err
	}
	var next *artifact.Set
	if opts.NextKubeVersion != "" {
		if next, err = prepare(ctx, Options{KubeVersion: opts.NextKubeVersion, Minimal: opts.Minimal, Log: opts.Log}); err != nil {
			return nil, err
		}
		artifacts.Images = append(next.Images, artifacts.Images...)
	}
	unlock, err := dir.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := dir.tearDown(ctx); err != nil {
		return nil, err
	}

	start := time.Now()
	l := newLab(dir, state{
		Nodes: opts.Nodes, Bastion: opts.Bastion, SudoPassword: rand.Text(), RootFS: artifacts.RootFS, Machine: artifacts.Machine,
		Processes: map[string]host.Process{},
	})
	b := builder{Lab: l, artifacts: artifacts, next: next, cgroups: cgroups, options: opts}
	if err := b.build(ctx); err != nil {
		// The folder stays, for its logs.
		return nil, errors.Join(err, dir.release(context.WithoutCancel(ctx)))
	}
	_, _ = fmt.Fprintf(opts.Log, "lab: %v up in %.0f s; inventory: %s\n",
		l.hosts(), time.Since(start).Seconds(), filepath.Join(l.InventoryDir(), "hosts.ini"))
	return l, nil
}

// builder brings one lab up.
type builder struct {
	*Lab
	artifacts, next *artifact.Set
	cgroups         []host.Hierarchy
	options         Options
}

func (b builder) build(ctx context.Context) error {
	if err := b.dir.create(); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		b.writeControllerFiles,
		b.createNetwork,
		b.startServers,
		b.bootHosts,
		b.fillRegistry,
		b.awaitMirror,
		b.awaitHosts,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	b.state.Ready = true
	return b.dir.save(b.state)
}

func (b builder) writeControllerFiles(ctx context.Context) error {
	if err := os.Symlink(filepath.Join(b.artifacts.Mirror, b.artifacts.Files["kubectl"].Path), b.Kubectl()); err != nil {
		return err
	}
	if err := b.writeInventory(); err != nil {
		return err
	}
	return host.Run(exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "kud-lab", "-f", b.SSHKey()))
}

// start runs a daemon under a name in the lab's record.
func (b builder) start(name string, daemon host.Daemon) error {
	return daemon.Start(func(process host.Process) error {
		b.state.Processes[name] = process
		return b.dir.save(b.state)
	})
}

const startLimit = 2 * time.Minute

// await waits until a daemon passes a check, and gives up at once if it dies.
func (b builder) await(ctx context.Context, name, log string, limit time.Duration, check func() error) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	err := host.Retry(ctx, limit, func() error {
		if !b.state.Processes[name].Alive() {
			giveUp()
			return errors.New("it exited")
		}
		return check()
	})
	if err != nil {
		output, _ := os.ReadFile(log)
		return fmt.Errorf("%s did not start: %w\n%s ends with:\n%s", name, err, log, host.Tail(output))
	}
	return nil
}
