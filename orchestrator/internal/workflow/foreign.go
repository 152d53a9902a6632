package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// isForeign reports whether the cluster is reached by a kubeconfig alone.
func (s *session) isForeign() bool { return s.input.Config.Kubeconfig != "" }

func (s *session) readKubeconfig() (content []byte, server *url.URL, err error) {
	content, address, err := kube.CurrentContext(s.input.Config.Kubeconfig)
	if err == nil {
		server, err = url.Parse(address)
	}
	if err != nil {
		return nil, nil, finding.Refuse("kubeconfig", fmt.Sprintf("cannot use the kubeconfig: %v", err), "Give a file whose current context is the cluster's, with an admin's rights.")
	}
	return content, server, nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9.]+`)

// nameOfServer names a cluster by its address: many contexts are called kubernetes-admin@cluster.local.
func (s *session) nameOfServer() (string, error) {
	_, server, err := s.readKubeconfig()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.63s", strings.Trim(unsafeInName.ReplaceAllString(server.Host+server.Path, "-"), "-.")), nil
}

// checkSameServer keeps a cluster's addons, and its --prune, from another: a kubeconfig's current context may have been switched.
func (s *session) checkSameServer() error {
	content, server, err := s.readKubeconfig()
	if err != nil {
		return err
	}
	cfg, record := s.input.Config, s.input.Record
	s.input.Server = server.Host + server.Path
	if given, err := kube.ParseKubeconfig(content); record.Inventory != "" && (err != nil || !state.Exists(s.input.Folder.Kubeconfig()) || s.trustsAnother(given.Authority()) || given.Authority() == "") {
		return finding.Refuse("cluster-name", fmt.Sprintf("the name %s is taken by the cluster of %s, and %s is not its kubeconfig", cfg.Name, record.Inventory, cfg.Kubeconfig), "Give another --name.")
	}
	if insisted := cfg.Sources["kubeconfig"] == config.FromFlag && cfg.Sources["name"] == config.FromFlag; record.Server != "" && record.Server != s.input.Server && !insisted {
		return finding.Refuse("cluster-name", fmt.Sprintf("the cluster %s is at %s, but the current context of %s is at %s", cfg.Name, record.Server, cfg.Kubeconfig, s.input.Server),
			"Switch the context back. If the cluster has moved, give both --name and --kubeconfig once.")
	}
	return nil
}

// loadForeign needs Ansible only for a playbook, which gets the inventory if there is one.
func (s *session) loadForeign(ctx context.Context) error {
	if err := s.checkSameServer(); err != nil {
		return err
	}
	s.ansible.WorkDir, s.input.Inventory, s.input.HasKubectl = s.workDir, &inventory.Inventory{}, onPath("kubectl")
	if !slices.ContainsFunc(slices.Concat(s.input.Addons, s.input.Dropped), hasPlaybook) {
		return nil
	}
	err := s.findAnsible(ctx)
	if err != nil {
		return err
	}
	if s.input.Config.Inventory != "" {
		return s.readInventory(ctx)
	}
	if s.input.Extra, err = s.ansible.UseExtraVars(ctx, s.Config.ExtraVars); err != nil {
		return err
	}
	s.Secrets.AddVariables(s.input.Extra)
	return s.useFileVariables()
}

func (s *session) connectForeign(ctx context.Context) error {
	content, server, err := s.readKubeconfig()
	if err != nil {
		return err
	}
	if err := s.open(ctx, content, server.Host); err != nil {
		return fmt.Errorf("%w\nCheck that `kubectl --kubeconfig %s get nodes` works", err, s.input.Config.Kubeconfig)
	}
	s.apiHost = server.Hostname()
	return nil
}

// observeForeign stands in for the look at the nodes.
func (s *session) observeForeign(ctx context.Context, out *engine.Output) error {
	if err := s.connectForeign(ctx); err != nil {
		return err
	}
	version, err := s.client.Version()
	machines, listErr := s.client.Machines(ctx)
	_, policyErr := kata.OpenWebhook(ctx, s.client)
	if err := cmp.Or(err, listErr); err != nil {
		return err
	}
	if policyErr != nil && !errors.Is(policyErr, kata.ErrNoPolicyAPI) {
		return policyErr
	}
	var runtimes []string
	for _, machine := range machines {
		runtimes = append(runtimes, machine.Runtime)
	}
	slices.Sort(runtimes)
	if !s.readOnly {
		if err := cmp.Or(s.removeLeftovers(ctx, out), s.reportDropped(ctx, out)); err != nil {
			return err
		}
	}
	if s.Config.Prune {
		if _, err := s.readLedger(ctx); err != nil {
			return err
		}
		s.input.Deployed = s.journal.Deployed
	}
	s.input.Foreign = &plan.Foreign{
		Version: version, Runtime: strings.Join(slices.Compact(runtimes), " and "), PolicyAPI: policyErr == nil,
		Machines: fingerprint.Of(fingerprint.List(machines, machineForm)),
	}
	out.Notef("Kubernetes %s on %d nodes", version, len(machines))
	return nil
}
