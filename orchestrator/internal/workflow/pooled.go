package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/cluster/health"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// Machines names each host of a cluster by its way there: its address, a port other than 22, and its bastion.
func Machines(ctx context.Context, request Request) ([]string, error) {
	cfg := request.Config
	if err := append(request.Findings, checkLoginFiles(cfg, nil, config.Values(cfg.File.Variables))...).Err(); err != nil || cfg.AllInOne {
		return []string{"this machine"}, err
	}
	var hosts []inventory.Host
	var bastion string
	for _, host := range cfg.File.Hosts {
		hosts = append(hosts, listed(host))
	}
	if len(hosts) == 0 {
		s := newSession(request, plan.Test)
		s.readOnly = true
		defer s.close()
		for _, step := range []func() error{s.makeWorkDir, s.locate, func() error { return s.findAnsible(ctx) }, func() error { return s.readInventory(ctx) }} {
			if err := step(); err != nil {
				return nil, err
			}
		}
		hosts = s.input.Inventory.Hosts
		if i := slices.IndexFunc(s.input.Outline.Others, func(host inventory.Host) bool { return host.Name == s.bastion() }); i >= 0 {
			bastion = endpoint(s.input.Outline.Others[i], nil)
		}
	}
	if cfg.File.Bastion != nil {
		bastion = endpoint(listed(*cfg.File.Bastion), nil)
	}
	var machines []string
	for _, host := range hosts {
		way := bastion
		if own := cfg.Terraform.Machines[host.Name].Bastion; own != nil {
			way = own.Address
		}
		machines = append(machines, strings.TrimSuffix(endpoint(host, cfg.File.Login["ansible_port"].Value)+" behind "+way, " behind "))
	}
	return machines, nil
}

func listed(host config.Host) inventory.Host {
	return inventory.Host{Name: host.Name, Address: fmt.Sprint(cmp.Or[any](host.Vars["ansible_host"].Shown, host.Name)), Vars: config.Values(host.Vars)}
}

func endpoint(host inventory.Host, usualPort any) string {
	for _, port := range []any{host.Vars["ansible_port"], host.Vars["ansible_ssh_port"], usualPort} {
		if port != nil {
			return strings.TrimSuffix(strings.ToLower(fmt.Sprint(host.Address, " port ", port)), " port 22")
		}
	}
	return strings.ToLower(host.Address)
}

// Probe returns nil if a cluster's nodes are Ready. Only one that is not reached directly needs its files, and so a request.
func Probe(ctx context.Context, folder state.Folder, request func() Request) error {
	record, err := folder.Load()
	if err != nil {
		return err
	}
	var glance health.Glance
	client, err := kube.Open(folder.Kubeconfig())
	if err != nil {
		return err
	}
	if err = client.Ping(ctx); err == nil {
		// The record does not tell whether the nodes go by the members' names.
		look := health.Check{Client: client, Renamed: true}
		for _, member := range record.Members {
			if slices.Contains(member.Roles, inventory.ControlPlane) || slices.Contains(member.Roles, inventory.Worker) {
				look.Members = append(look.Members, member.Name)
			}
		}
		glance, err = look.Glance(ctx)
	} else if ctx.Err() == nil {
		s, failed := look(request())
		defer s.close()
		if err = failed; err == nil {
			glance, err = s.glance(ctx)
		}
	}
	if err == nil && glance.Fault != "" {
		return errors.New(glance.Fault)
	}
	return err
}

// guardPooled keeps a pool, which builds and wipes without asking, to the cluster that it has begun itself.
func (s *session) guardPooled() {
	if !s.Config.Pooled {
		return
	}
	observed := s.input.Observed
	begun := (s.journal.Entry(plan.Kubespray).Status != "" || s.journal.Entry(plan.ResetCluster).Status != "") && !s.trustsAnother(observed.Authority)
	var taken, lost []string
	machines := map[string]bool{}
	for _, member := range s.input.Record.Members {
		if machines[member.Machine] = begun; !slices.ContainsFunc(s.input.Inventory.Hosts, func(h inventory.Host) bool { return h.Address == member.Address }) {
			lost = append(lost, member.Name)
		}
	}
	for _, host := range s.input.Inventory.Hosts {
		if facts := observed.Machines[host.Name]; facts != nil && !machines[facts.MachineID()] && (facts.Joined() || facts.HasEtcd()) {
			taken = append(taken, host.Name)
		}
	}
	if len(taken) > 0 {
		s.found.Refuse("pool", finding.List(taken)+": this pool did not build the cluster that is there", "If it can go, run `kud reset -f "+s.Config.File.Path+"`.")
	}
	if len(lost) > 0 {
		s.found.Refuse("pool", finding.List(lost)+" has the slot's old cluster, and is no longer among its hosts", "Put it back until the slot is wiped.")
	}
}
