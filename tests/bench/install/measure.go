package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"kud/tests/lab"
)

type bench struct {
	options                                   lab.Options
	kud, kubespray, standin, ansible, mitogen string
	cache, dir                                string
	kudFlags, sides, weighed                  []string
	// run counts from 0, and parts are those of that run.
	run   int
	parts []string
	// release and levers are as kud's plan names them.
	release string
	levers  []string
}

// The sides.
const (
	plain = "plain"
	// expert is kubespray, tuned by its configuration alone.
	expert = "expert"
	// floor is bare kubeadm.
	floor = "floor"
	kud   = "kud"
)

var allSides = []string{plain, expert, floor, kud}

// The jobs.
const (
	cold        = "cold"
	fiveNodes   = "five_nodes"
	distant     = "distant"
	planning    = "plan"
	noChange    = "no_change"
	diffing     = "diff"
	smallChange = "small_change"
	addWorker   = "add_worker"
	typo        = "typo"
	nodeFaults  = "node_faults"
	// without goes before the name of an optimization.
	without = "without-"
)

var distance = lab.Link{RoundTrip: 50 * time.Millisecond, BitsPerSecond: 200_000_000}

// costs are those of one job, by side.
type costs map[string]cost

// measurement holds the costs of one run, by job.
type measurement map[string]costs

// take runs one side of a job, and notes its cost if it succeeds.
func (m measurement) take(job, side string, run func() (cost, error)) error {
	spent, err := run()
	if err == nil {
		m.note(job, side, spent)
	}
	return err
}

func (m measurement) note(job, side string, spent cost) {
	if m[job] == nil {
		m[job] = costs{}
	}
	m[job][side] = spent
}

func (b *bench) has(parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(b.parts, part) })
}

func (b *bench) measure(ctx context.Context, m measurement) error {
	for _, part := range []struct {
		wanted  bool
		measure func(context.Context, measurement) error
	}{
		{b.has("cold", "no-change", "small-change"), b.installAndChange},
		{b.has("five-nodes"), b.installFive},
		{b.has("distant"), b.installFromAfar},
		{b.has("add-worker"), b.grow},
		{b.has("levers"), b.weighLevers},
		{b.has("first-error"), b.fail},
	} {
		if part.wanted {
			if err := part.measure(ctx, m); err != nil {
				return err
			}
		}
	}
	return nil
}

// inTurns gives each side a fresh lab. kud goes first in the first run, and meets the colder page cache; then the order turns.
func (b *bench) inTurns(ctx context.Context, nodes int, sides []string, work func(s *site, side string) error) error {
	for i := range sides {
		if side := sides[len(sides)-1-(i+b.run)%len(sides)]; slices.Contains(b.sides, side) {
			s, err := b.newSite(ctx, nodes)
			if err != nil {
				return err
			}
			if err := work(s, side); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) installAndChange(ctx context.Context, m measurement) error {
	return b.inTurns(ctx, b.options.Nodes, allSides, func(s *site, side string) error {
		if side == kud {
			if err := m.take(planning, kud, func() (cost, error) { return s.runKud(ctx, planning, "plan") }); err != nil {
				return err
			}
		}
		if err := s.install(ctx, m, cold, side); err != nil || !b.has("no-change", "small-change") || (side != plain && side != kud) {
			return err
		}
		if err := s.install(ctx, m, noChange, side); err != nil || side != kud || !b.has("small-change") {
			return err
		}
		shown, changed, err := s.changeMaxPods(ctx)
		if err == nil {
			m.note(diffing, kud, shown)
			m.note(smallChange, kud, changed)
		}
		return err
	})
}

func (b *bench) installFive(ctx context.Context, m measurement) error {
	return b.inTurns(ctx, 5, []string{plain, kud}, func(s *site, side string) error { return s.install(ctx, m, fiveNodes, side) })
}

func (b *bench) installFromAfar(ctx context.Context, m measurement) error {
	return b.inTurns(ctx, b.options.Nodes, allSides, func(s *site, side string) error {
		ctx, cut := context.WithCancel(ctx)
		defer cut()
		if err := s.MoveAway(ctx, distance); err != nil {
			return err
		}
		return s.install(ctx, m, distant, side)
	})
}

func (s *site) install(ctx context.Context, m measurement, job, side string) error {
	return m.take(job, side, func() (cost, error) {
		if side == kud {
			return s.runKud(ctx, job, "apply")
		}
		return s.playbook(ctx, side, job, "cluster.yml")
	})
}

// changeMaxPods has kud show a change and make it, and asks each kubelet for the result.
func (s *site) changeMaxPods(ctx context.Context) (shown, changed cost, err error) {
	if err := s.write("group_vars/k8s_cluster.yml", []byte("kubelet_max_pods: 90\n")); err != nil {
		return shown, changed, err
	}
	shown, err = s.runKud(ctx, diffing, "diff")
	if err := requireFailure(err, "+maxPods: 90"); err != nil {
		return shown, changed, fmt.Errorf("%s: %w", diffing, err)
	}
	if changed, err = s.runKud(ctx, smallChange, "apply", "--yes"); err != nil {
		return shown, changed, err
	}
	for _, node := range s.Nodes {
		ask := s.NodeCommand(ctx, s.Nodes[0].Name, "kubectl", "--kubeconfig", "/etc/kubernetes/admin.conf", "get", "--raw", "/api/v1/nodes/"+node.Name+"/proxy/configz")
		if said, err := ask.CombinedOutput(); !bytes.Contains(said, []byte(`"maxPods":90`)) {
			return shown, changed, errors.Join(fmt.Errorf("the kubelet of %s does not have the change: %.200s", node.Name, said), err)
		}
	}
	return shown, changed, nil
}

// grow has each side add the last node to a cluster of the others. kud builds both of those, untimed.
func (b *bench) grow(ctx context.Context, m measurement) error {
	return b.inTurns(ctx, b.options.Nodes, []string{plain, kud}, func(s *site, side string) error {
		last := s.Nodes[len(s.Nodes)-1].Name
		hosts, err := os.ReadFile(s.path("lab", "hosts.ini"))
		if err := errors.Join(err, s.write("hosts.ini", regexp.MustCompile(`(?m)^`+last+`\b.*\n`).ReplaceAll(hosts, nil))); err != nil {
			return err
		}
		if _, err := s.runKud(ctx, "before-"+addWorker, "apply"); err != nil {
			return err
		}
		if err := s.write("hosts.ini", hosts); err != nil {
			return err
		}
		return m.take(addWorker, side, func() (cost, error) {
			if side == kud {
				return s.runKud(ctx, addWorker, "apply")
			}
			return s.plainScale(ctx, last)
		})
	})
}

// weighLevers installs with all optimizations, and then without each. The run without one stands in plain's place.
func (b *bench) weighLevers(ctx context.Context, m measurement) error {
	install := func(job string, flags ...string) (cost, error) {
		s, err := b.newSite(ctx, b.options.Nodes)
		if err != nil {
			return cost{}, err
		}
		return s.runKud(ctx, job, "apply", flags...)
	}
	all, err := install("all-levers")
	if err == nil {
		err = requireKnown("-levers", b.weighed, b.levers)
	}
	for _, lever := range b.levers {
		// Ansible's own five forks reach that many nodes at once.
		if err == nil && (slices.Contains(b.weighed, lever) || (len(b.weighed) == 0 && (lever != "forks" || b.options.Nodes > 5))) {
			m.note(without+lever, kud, all)
			err = m.take(without+lever, plain, func() (cost, error) { return install(without+lever, "--skip-lever", lever) })
		}
	}
	return err
}
