// Command rendered prints, as JSON and with any secrets, the files that kubespray would write on each host. It takes a cluster
// as `kud plan` does, and from standard input a JSON object with real facts by host.
//
//	echo {} | go run ./orchestrator/internal/cli/rendered -i hosts.ini
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/redact"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	options := settings.New(pflag.CommandLine)
	options.AddClusterFlags()
	changed := pflag.StringSlice("trace", nil, "also trace these variables")
	pflag.Parse()
	work, cleanUp, err := workdir.New()
	if err != nil {
		return err
	}
	defer cleanUp()
	request := load.Request{Secrets: &redact.Secrets{}, Work: work}
	request.Config, request.Findings = options.Resolve()
	cluster, err := load.Read(ctx, request)
	if err != nil {
		return err
	}
	renderer, err := cluster.Renderer(cluster.Plan())
	if err != nil {
		return err
	}
	if err := json.NewDecoder(os.Stdin).Decode(&renderer.Facts); err != nil {
		return fmt.Errorf("reading the facts: %w", err)
	}
	renderer.EveryHost, renderer.Changed = true, *changed
	report, err := renderer.Render(ctx)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(report)
}
