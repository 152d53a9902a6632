// Command install measures kud beside kubespray and bare kubeadm, on fresh lab nodes. See docs/performance.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"kud/tests/lab"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := bench{options: lab.Options{Minimal: true, Log: os.Stderr}}
	release := flag.String("release", "", "kubespray `release` to fetch, unless KUBESPRAY_DIR names a checkout")
	flag.IntVar(&b.options.Nodes, "nodes", lab.DefaultNodes, "number of nodes, in all parts but five-nodes")
	flag.StringVar(&b.options.KubeVersion, "kube-version", lab.DefaultKubeVersion, "Kubernetes `version`")
	runs := flag.Int("runs", 0, "number of runs, of which the ratios are medians (default: 3 of cold, five-nodes and levers, and 1 of the others)")
	wanted := flag.String("parts", "cold,five-nodes,distant,no-change,small-change,add-worker,first-error", "what to measure")
	sides := flag.String("sides", strings.Join(allSides, ","), "who installs and adds a worker; kud alone serves for a profile")
	levers := flag.String("levers", "", "the optimizations that the part levers weighs (default: all)")
	output := flag.String("output", "bin/bench.json", "`file` for the result")
	flag.StringVar(&b.kud, "kud", "bin/kud", "the `program` to measure")
	flag.StringVar(&b.standin, "standin", "tests/standin/kubespray", "the `folder` of the playbook that runs bare kubeadm")
	flag.Parse()
	b.kudFlags, b.weighed = flag.Args(), strings.FieldsFunc(*levers, func(r rune) bool { return r == ',' })
	chosen := strings.Split(*wanted, ",")
	b.sides = strings.Split(*sides, ",")
	err = errors.Join(requireKnown("-parts", chosen, slices.Sorted(maps.Keys(usualRuns))), requireKnown("-sides", b.sides, allSides))
	if err != nil {
		return err
	}
	if *runs < 0 || b.options.Nodes < 2 {
		return errors.New("give -runs of 1 or more, and -nodes of 2 or more")
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := b.findToolchain(ctx, *release); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "kud-bench-"); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "bench: the logs are in", b.dir)
	defer func() { err = errors.Join(err, lab.Down(context.Background())) }()

	// A run takes more than an hour, so what it has measured outlasts a failure.
	result := report{Format: 1, Nodes: b.options.Nodes, Kubernetes: b.options.KubeVersion}
	for err == nil {
		if b.parts = partsOf(b.run, chosen, *runs); len(b.parts) == 0 {
			break
		}
		measured := measurement{}
		err = b.measure(ctx, measured)
		result.Runs = append(result.Runs, measured)
		b.run++
	}
	if result.Kubespray = b.release; err != nil {
		result.Failure = err.Error()
	}
	return errors.Join(err, result.write(*output, os.Stdout))
}

var usualRuns = map[string]int{
	"cold": 3, "five-nodes": 3, "levers": 3, "distant": 1, "no-change": 1, "small-change": 1, "add-worker": 1, "first-error": 1,
}

// partsOf returns the parts that a run has. The first run is 0.
func partsOf(run int, chosen []string, runs int) []string {
	return slices.DeleteFunc(slices.Clone(chosen), func(part string) bool { return run >= cmp.Or(runs, usualRuns[part]) })
}

func requireKnown(flag string, chosen, known []string) error {
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: there is no %q: choose from %s", flag, name, strings.Join(known, ", "))
		}
	}
	return nil
}
