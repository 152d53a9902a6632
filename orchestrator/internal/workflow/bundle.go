package workflow

import (
	"context"
	"encoding/json"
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
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/report/support"
)

// SupportBundle writes what someone else needs to understand a failure, and
// returns the file's path. It takes whatever it can get.
func SupportBundle(ctx context.Context, request Request, path, version string) (string, error) {
	s, err := look(request)
	defer s.close()
	if err != nil {
		return "", err
	}
	if path == "" {
		path = fmt.Sprintf("kud-support-%s-%s.tar.gz", s.input.Config.Name, time.Now().UTC().Format("20060102-150405"))
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", finding.Refuse("output", err.Error(), "Give the path of a new file.")
	}
	bundle := support.New(file, s.Secrets, version)
	// First, because reading the inventory is how kud learns the secrets.
	err = s.reachOut(ctx)
	s.learnCredentials()
	if err != nil {
		bundle.Lacks("nodes", err)
	} else if !s.isForeign() {
		s.addInventory(bundle)
		s.addNodes(ctx, bundle)
	}
	bundle.AddJSON("status.json", s.status(ctx))
	bundle.AddJSON("state.json", s.input.Record)
	if s.client != nil {
		bundle.Add("cluster.txt", func(out io.Writer) error { return s.client.Describe(ctx, out) })
	}
	logs, _ := os.ReadDir(s.input.Folder.Path("log")) // there are none before the first run
	for _, log := range logs {
		bundle.AddLog("log/"+log.Name(), s.input.Folder.Path("log", log.Name()))
	}
	if err := errors.Join(bundle.Close(), file.Close(), context.Cause(ctx)); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}

// addInventory gives only the names of the user's variables: any value could be a secret.
func (s *session) addInventory(bundle *support.Bundle) {
	names := map[string][]string{"-e": slices.Sorted(maps.Keys(s.input.Extra))}
	for _, host := range s.input.Inventory.Hosts {
		names[host.Name] = slices.Sorted(maps.Keys(host.Vars))
	}
	bundle.AddJSON("inventory.json", map[string]any{"hosts": s.plan.Hosts, "groups": s.input.Inventory.Groups, "variables": names})
}

func (s *session) addNodes(ctx context.Context, bundle *support.Bundle) {
	s.input.Goal, s.input.Thorough = plan.Apply, true
	if err := s.observeNodes(ctx, s.output()); s.input.Observed == nil {
		bundle.Lacks("nodes", err)
		return
	}
	s.makePlan()
	bundle.AddJSON("check.json", map[string]any{"nodes": s.plan.Nodes, "findings": s.plan.Findings})
	runner, err := s.questioner()
	var reports ansible.Reports
	if err == nil {
		reports, err = runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "journals.yml")}, s.output())
	}
	if err != nil {
		bundle.Lacks("nodes", err)
	}
	for _, host := range slices.Sorted(maps.Keys(reports)) {
		bundle.Add("nodes/"+url.PathEscape(host)+".log", func(out io.Writer) error {
			var lines []string
			err := json.Unmarshal(reports[host], &lines)
			_, _ = io.WriteString(out, strings.Join(lines, "\n")+"\n")
			return err
		})
	}
}

// learnCredentials adds the secrets that kubespray made up.
func (s *session) learnCredentials() {
	for _, dir := range append(besideInventories(s.input.Config, "credentials"), s.input.Folder.Path("credentials")) {
		files, _ := os.ReadDir(dir) // either may be absent
		for _, file := range files {
			if content, err := os.ReadFile(filepath.Join(dir, file.Name())); err == nil {
				s.Secrets.Add(strings.TrimSpace(string(content)))
			}
		}
	}
}
