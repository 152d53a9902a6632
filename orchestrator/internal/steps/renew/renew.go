// Package renew renews a cluster's certificates, also after they have expired.
package renew

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/certs"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/validate/nodes"
)

// Step is all that it needs.
type Step struct {
	Hosts  cluster.Hosts
	Change plan.Change
	Nodes  cluster.Runner
	// RenewKubeconfig replaces the published admin.conf.
	RenewKubeconfig engine.Action
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: s.run} }

func (s Step) chosen(roles ...inventory.Role) []string {
	return s.Hosts.Where(s.Change.Within(s.Hosts.Names(roles...)), func(facts *nodes.Facts) bool { return facts.Joined() || facts.HasEtcd() })
}

// phase gives each host the verb, and after that its own arguments.
func (s Step) phase(ctx context.Context, out *engine.Output, title, verb string, hosts []string, own map[string][]string) (cluster.Answers, error) {
	return s.Nodes.Script(ctx, cluster.Script{
		Title: title, Files: []string{"kubernetes.sh", "restart.sh", "renew.sh"}, Hosts: hosts, InTurn: true,
		Arguments: []string{verb}, ArgumentsOf: func(host string) []string { return own[host] },
	}, out)
}

// run writes all files before it restarts anything: with expired ones on the other hosts, no etcd has a quorum.
func (s Step) run(ctx context.Context, out *engine.Output) error {
	all := s.chosen(inventory.ControlPlane, inventory.Etcd, inventory.Worker)
	if _, err := s.phase(ctx, out, "Renew the certificates", "files", s.chosen(inventory.ControlPlane, inventory.Etcd), nil); err != nil {
		return err
	}
	present, err := cluster.Certificates(ctx, s.Nodes, all, out)
	if err != nil {
		return err
	}
	copies := certs.EtcdCopies(present, s.chosen(inventory.Etcd))
	if _, err := s.phase(ctx, out, "Hand out etcd's certificates", "take", slices.Sorted(maps.Keys(copies)), copies); err != nil {
		return err
	}
	if err := s.renewKubelets(ctx, present, out); err != nil {
		return err
	}
	if _, err := s.phase(ctx, out, "Restart the control plane", "restart", s.chosen(inventory.ControlPlane), nil); err != nil {
		return err
	}
	return errors.Join(s.RenewKubeconfig(ctx, out), s.report(ctx, all, out))
}

func (s Step) renewKubelets(ctx context.Context, present []certs.Certificate, out *engine.Output) (err error) {
	var requests []string
	kubelets := map[string]bool{}
	for _, certificate := range present {
		if certificate.EndsSoon(time.Now()) && certificate.OfKubelet() {
			if kubelets[certificate.Host] = true; certificate.Path == certs.KubeletClient {
				requests = append(requests, certificate.Host+"="+certificate.Encoded)
			}
		}
	}
	var signed cluster.Answers
	signer := s.Hosts.RunningControlPlane()
	if len(requests) > 0 {
		signed, err = s.phase(ctx, out, "Sign the kubelets' certificates", "sign", []string{signer}, map[string][]string{signer: requests})
	}
	if err == nil {
		_, err = s.phase(ctx, out, "Restart the kubelet", "kubelet", slices.Sorted(maps.Keys(kubelets)), signed[signer])
	}
	return err
}

func (s Step) report(ctx context.Context, hosts []string, out *engine.Output) error {
	after, err := cluster.Certificates(ctx, s.Nodes, hosts, out)
	now := time.Now()
	for _, certificate := range after {
		if certificate.EndsSoon(now) {
			out.Warnf("%s: kud cannot renew %s (%s)", certificate.Host, certificate.Path, certificate.Left(now))
		}
	}
	if err == nil && len(after) > 0 {
		out.Notef("the first to end is %s on %s: %s", after[0].Path, after[0].Host, after[0].Left(now))
	}
	return err
}
