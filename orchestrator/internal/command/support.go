package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/report/support"
)

// SupportBundle writes what someone else needs to understand a failure, and returns the file's path. It takes whatever it can get.
func SupportBundle(ctx context.Context, request Request, path, version string) (string, error) {
	s, err := look(request)
	if err != nil {
		return "", err
	}
	if path == "" {
		path = fmt.Sprintf("kud-support-%s-%s.tar.gz", s.Config.Name, time.Now().UTC().Format("20060102-150405"))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", finding.Refuse("output", err.Error(), "Give the path of a new file.")
	}
	bundle := support.New(file, request.Secrets, version)
	// First, because reading the inventory is how kud learns the secrets.
	t, p, err := reach(ctx, request)
	defer t.close()
	learnCredentials(request.Secrets, s.Input)
	if err != nil {
		bundle.Lacks("nodes", err)
	} else if !t.IsExternal() {
		addInventory(bundle, t.Input, p)
		addNodes(ctx, bundle, t, p)
	}
	shown, ask := s.status(request)
	if ask {
		addHealth(ctx, shown, t, p, err)
	}
	bundle.AddJSON("status.json", shown)
	bundle.AddJSON("state.json", s.Record)
	if t.api != nil && t.api.Client() != nil {
		bundle.Add("cluster.txt", func(out io.Writer) error { return t.api.Client().Describe(ctx, out) })
	}
	logs, _ := os.ReadDir(s.Folder.Path("log")) // there are none before the first run
	for _, log := range logs {
		bundle.AddLog("log/"+log.Name(), s.Folder.Path("log", log.Name()))
	}
	if err := errors.Join(bundle.Close(), file.Close(), context.Cause(ctx)); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}

// addInventory gives only the names of the user's variables: any value could be a secret.
func addInventory(bundle *support.Bundle, in plan.Input, p *plan.Plan) {
	names := map[string][]string{"-e": slices.Sorted(maps.Keys(in.Extra))}
	for _, host := range in.Inventory.Hosts {
		names[host.Name] = slices.Sorted(maps.Keys(host.Vars))
	}
	bundle.AddJSON("inventory.json", map[string]any{"hosts": p.Hosts, "groups": in.Inventory.Groups, "variables": names})
}

func addNodes(ctx context.Context, bundle *support.Bundle, t *target, p *plan.Plan) {
	t.Goal, t.Thorough = plan.Apply, true
	step, out := newBinder(t, p).preflight(), t.request.output()
	if err := step.Run(ctx, out); t.Observed == nil {
		bundle.Lacks("nodes", err)
		return
	}
	p = t.Plan()
	bundle.AddJSON("check.json", map[string]any{"nodes": p.Nodes, "findings": p.Findings})
	playbook := step.Playbook("journals.yml")
	playbook.Hosts = nil
	journals, err := ansible.Decode[[]string](t.nodes.Run(ctx, playbook, out))
	if err != nil {
		bundle.Lacks("nodes", err)
	}
	for _, host := range slices.Sorted(maps.Keys(journals)) {
		bundle.Add("nodes/"+url.PathEscape(host)+".log", func(out io.Writer) error {
			_, err := io.WriteString(out, strings.Join(journals[host], "\n")+"\n")
			return err
		})
	}
}

// learnCredentials adds the secrets that kubespray made up.
func learnCredentials(secrets *redact.Secrets, in plan.Input) {
	for _, dir := range append(load.BesideInventories(in.Config, "credentials"), in.Folder.Path("credentials")) {
		files, _ := os.ReadDir(dir) // either may be absent
		for _, file := range files {
			if content, err := os.ReadFile(filepath.Join(dir, file.Name())); err == nil {
				secrets.Add(strings.TrimSpace(string(content)))
			}
		}
	}
}
