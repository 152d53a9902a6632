package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/health"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// Machines names each host of a cluster by its way there: its address, a port other than 22, and its bastion.
func Machines(ctx context.Context, request Request) ([]string, error) {
	cfg := request.Config
	if err := append(request.Findings, load.CheckLoginFiles(cfg, nil, config.Values(cfg.File.Variables))...).Err(); err != nil || cfg.AllInOne {
		return []string{"this machine"}, err
	}
	var hosts []inventory.Host
	var bastion string
	for _, host := range cfg.File.Hosts {
		hosts = append(hosts, listed(host))
	}
	if len(hosts) == 0 {
		in, err := readHosts(ctx, request)
		if err != nil {
			return nil, err
		}
		hosts = in.Inventory.Hosts
		if i := slices.IndexFunc(in.Outline.Others, func(host inventory.Host) bool { return host.Name == cluster.Bastion(in.Inventory) }); i >= 0 {
			bastion = endpoint(in.Outline.Others[i], nil)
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

func readHosts(ctx context.Context, request Request) (plan.Input, error) {
	work, cleanUp, err := workdir.New()
	if err != nil {
		return plan.Input{}, err
	}
	defer cleanUp()
	c, err := load.Locate(request.toLoad(plan.Inspect, work))
	if err == nil {
		err = c.ReadHosts(ctx)
	}
	return c.Input, err
}

func listed(host config.Host) inventory.Host {
	address := fmt.Sprint(cmp.Or[any](host.Vars["ansible_host"].Shown, host.Name))
	return inventory.Host{Name: host.Name, Address: address, Vars: config.Values(host.Vars)}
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
	client, err := kube.Open(folder.Kubeconfig())
	if err != nil {
		return err
	}
	var summary health.Summary
	if err = client.Ping(ctx); err == nil {
		// The record does not tell whether the nodes go by the members' names.
		check := health.Check{Client: client, Renamed: true}
		for _, member := range record.Members {
			if slices.Contains(member.Roles, inventory.ControlPlane) || slices.Contains(member.Roles, inventory.Worker) {
				check.Members = append(check.Members, member.Name)
			}
		}
		summary, err = check.Summary(ctx)
	} else if ctx.Err() == nil {
		t, p, failed := reach(ctx, request())
		defer t.close()
		if err = failed; err == nil {
			summary, err = summarize(ctx, t, p)
		}
	}
	if err == nil && summary.Fault != "" {
		return errors.New(summary.Fault)
	}
	return err
}
