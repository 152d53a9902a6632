// Command install measures kud beside plain kubespray, on fresh lab nodes. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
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
	flag.IntVar(&b.options.Nodes, "nodes", lab.DefaultNodes, "number of nodes")
	flag.StringVar(&b.options.KubeVersion, "kube-version", lab.DefaultKubeVersion, "Kubernetes `version`")
	runs := flag.Int("runs", 1, "number of runs; the ratios are their medians")
	parts := flag.String("parts", "cold,no-change,small-change,add-worker,first-error", "what to measure")
	output := flag.String("output", "bin/bench.json", "`file` for the result")
	flag.StringVar(&b.kud, "kud", "bin/kud", "the `program` to measure")
	flag.Parse()
	b.kudFlags, b.parts = flag.Args(), strings.Split(*parts, ",")
	unknown := func(part string) bool {
		return !slices.Contains([]string{"cold", "no-change", "small-change", "add-worker", "first-error", "levers"}, part)
	}
	if slices.ContainsFunc(b.parts, unknown) || *runs < 1 || b.options.Nodes < 2 {
		return errors.New("give -parts from cold, no-change, small-change, add-worker, first-error and levers, -runs of 1 or more, and -nodes of 2 or more")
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

	result := report{Format: 1, Nodes: b.options.Nodes, Kubernetes: b.options.KubeVersion}
	for range *runs {
		measured, err := b.measure(ctx)
		if err != nil {
			return err
		}
		result.Runs = append(result.Runs, measured)
	}
	result.Kubespray = b.release
	return result.write(*output, os.Stdout)
}
