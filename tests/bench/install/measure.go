package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"kud/tests/lab"
)

type bench struct {
	options                             lab.Options
	kud, kubespray, ansible, cache, dir string
	kudFlags, parts                     []string
	// release is as kud's plan names it.
	release  string
	levers   []string
	kudFirst bool
}

// pair is one job, done by both sides.
type pair struct {
	Plain cost `json:"plain"`
	Kud   cost `json:"kud"`
}

// measurement holds the pairs of one run, by job.
type measurement map[string]*pair

const (
	cold        = "cold"
	planning    = "plan"
	noChange    = "no_change"
	diffing     = "diff"
	smallChange = "small_change"
	addWorker   = "add_worker"
	typo        = "typo"
	nodeFaults  = "node_faults"
)

func (b *bench) measure(ctx context.Context) (measurement, error) {
	m := measurement{}
	if slices.Contains(b.parts, "cold") || b.reruns() {
		if err := b.install(ctx, m); err != nil {
			return nil, err
		}
	}
	if slices.Contains(b.parts, "add-worker") {
		if err := b.grow(ctx, m); err != nil {
			return nil, err
		}
	}
	if slices.Contains(b.parts, "levers") {
		if err := b.weighLevers(ctx, m); err != nil {
			return nil, err
		}
	}
	if slices.Contains(b.parts, "first-error") {
		return m, b.fail(ctx, m)
	}
	return m, nil
}

func (b *bench) install(ctx context.Context, m measurement) error {
	jobs := []string{cold}
	if b.reruns() {
		jobs = append(jobs, noChange)
	}
	for _, job := range jobs {
		m[job] = &pair{}
	}
	var planned, shown, changed cost
	// In turns, so that neither side always meets the colder page cache.
	b.kudFirst = !b.kudFirst
	for _, plain := range []bool{!b.kudFirst, b.kudFirst} {
		s, err := b.newSite(ctx)
		if err != nil {
			return err
		}
		if !plain {
			if planned, err = s.runKud(ctx, planning, "plan"); err != nil {
				return err
			}
		}
		for _, job := range jobs {
			if plain {
				m[job].Plain, err = s.plain(ctx, job, "cluster.yml")
			} else {
				m[job].Kud, err = s.runKud(ctx, job, "apply")
			}
			if err != nil {
				return err
			}
		}
		if !plain && slices.Contains(b.parts, "small-change") {
			if shown, changed, err = s.changeMaxPods(ctx); err != nil {
				return err
			}
		}
	}
	if m[planning] = (&pair{Plain: m[cold].Plain, Kud: planned}); changed.Seconds > 0 {
		m[diffing], m[smallChange] = &pair{Plain: m[noChange].Plain, Kud: shown}, &pair{Plain: m[noChange].Plain, Kud: changed}
	}
	return nil
}

// reruns reports whether a part needs a second run of plain kubespray.
func (b *bench) reruns() bool {
	return slices.Contains(b.parts, "no-change") || slices.Contains(b.parts, "small-change")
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
	m[addWorker] = &pair{}
	for _, plain := range []bool{!b.kudFirst, b.kudFirst} {
		s, err := b.newSite(ctx)
		if err != nil {
			return err
		}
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
		if plain {
			m[addWorker].Plain, err = s.plainScale(ctx, last)
		} else {
			m[addWorker].Kud, err = s.runKud(ctx, addWorker, "apply")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// weighLevers installs with all levers, and then without each. The run without one stands in plain's place.
func (b *bench) weighLevers(ctx context.Context, m measurement) error {
	install := func(job string, flags ...string) (cost, error) {
		s, err := b.newSite(ctx)
		if err != nil {
			return cost{}, err
		}
		return s.runKud(ctx, job, "apply", flags...)
	}
	all, err := install("all-levers")
	for _, lever := range b.levers {
		// Ansible's own five forks reach that many nodes at once.
		if job := "without-" + lever; err == nil && (lever != "forks" || b.options.Nodes > 5) {
			m[job] = &pair{Kud: all}
			m[job].Plain, err = install(job, "--skip-lever", lever)
		}
	}
	return err
}

// mistake is something that makes an install fail, and the words with which each side must report it.
type mistake struct {
	job, command string
	variables    map[string]string
	scripts      map[string]string
	plainSays    string
	kudSays      []string
}

var mistakes = []mistake{
	{
		// kubespray has no check for it, and kubeadm refuses it.
		job: typo, command: "apply",
		variables: map[string]string{"group_vars/k8s_cluster.yml": "cluster_name: edge_1.local"},
		plainSays: "edge_1", kudSays: []string{"cluster_name"},
	},
	{
		// kubespray stops at the first of them, in its earliest checks.
		job: nodeFaults, command: "check",
		variables: map[string]string{"host_vars/node2.yml": "ip: 10.77.0.99"},
		scripts: map[string]string{
			"node1": `systemd-run python3 -m http.server 10250; until ss -ltn | grep -q :10250; do sleep 0.1; done
				mkdir -p /var/lib/etcd/member; iptables -I OUTPUT -p tcp --dport 8080 -j DROP; printf '%032d\n' 1 >/etc/machine-id`,
			"node2": `printf '%032d\n' 1 >/etc/machine-id`,
		},
		plainSays: "does not match local ips", kudSays: []string{"[address]", "[ports]", "[etcd-data]", "[mirror]", "[machine-id]"},
	},
}

func (b *bench) fail(ctx context.Context, m measurement) error {
	for _, mistake := range mistakes {
		s, err := b.newSite(ctx)
		if err != nil {
			return err
		}
		for file, content := range mistake.variables {
			if err := s.write(file, []byte(content+"\n")); err != nil {
				return err
			}
		}
		for node, script := range mistake.scripts {
			if said, err := s.NodeCommand(ctx, node, "sh", "-ec", script).CombinedOutput(); err != nil {
				return fmt.Errorf("breaking %s: %w: %s", node, err, said)
			}
		}
		// kud goes first: it changes nothing.
		both := &pair{}
		var kudErr, plainErr error
		both.Kud, kudErr = s.runKud(ctx, mistake.job, mistake.command)
		both.Plain, plainErr = s.plain(ctx, mistake.job, "cluster.yml")
		if err := errors.Join(requireFailure(kudErr, mistake.kudSays...), requireFailure(plainErr, mistake.plainSays)); err != nil {
			return fmt.Errorf("%s: %w", mistake.job, err)
		}
		m[mistake.job] = both
	}
	return nil
}
