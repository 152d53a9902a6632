package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/certs"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// ListCertificates asks over SSH, so that it works when they have expired. A host that is silent is a warning.
func ListCertificates(ctx context.Context, request Request) (certs.List, error) {
	s := newSession(request, plan.Test)
	s.readOnly = true
	defer s.close()
	list := certs.List{Format: 1}
	err := s.reachOut(ctx)
	if err == nil {
		err = errors.Join(s.found.Err(), s.refuseForeign("certs"))
	}
	if err != nil {
		return list, err
	}
	out := s.output()
	if list.Certificates, err = s.readCertificates(ctx, s.members(), out); len(list.Certificates) > 0 && err != nil {
		out.Warnf("the list is not complete: %s", s.gist(err.Error()))
		return list, context.Cause(ctx)
	} else if err == nil && len(list.Certificates) == 0 {
		err = errors.New("these hosts hold no certificate of a cluster\nInstall one with `kud apply`")
	}
	return list, err
}

func (s *session) readCertificates(ctx context.Context, hosts []string, out *engine.Output) (all []certs.Certificate, err error) {
	defer func(env []string) { s.ansible.Env = env }(s.ansible.Env)
	s.ansible.Env = append(slices.Clone(s.ansible.Env), s.impatientSSH())
	answers, err := s.runScript(ctx, script{title: "Read the certificates", files: []string{"certs.sh"}, hosts: hosts}, out)
	for host, said := range answers {
		for _, line := range said["cert"] {
			if certificate, failed := certs.Parse(host, line); failed == nil {
				all = append(all, certificate)
			} else {
				err = errors.Join(err, failed)
			}
		}
	}
	certs.Sort(all)
	return all, err
}

// renewCertificates writes all files before it restarts anything: with expired ones on the other hosts, no etcd has a quorum.
func (s *session) renewCertificates(ctx context.Context, out *engine.Output) error {
	chosen := func(roles ...inventory.Role) []string {
		return slices.DeleteFunc(slices.Clone(s.plan.Change.Within(s.input.Inventory.Names(roles...))), func(host string) bool {
			facts := s.input.Observed.Machines[host]
			return facts == nil || (!facts.Joined() && !facts.HasEtcd())
		})
	}
	phase := func(title string, hosts []string, arguments func(string) []string) (map[string]answer, error) {
		return s.runScript(ctx, script{title: title, files: []string{"kubernetes.sh", "renew.sh"}, hosts: hosts, arguments: arguments, inTurn: true}, out)
	}
	all, controlPlane := chosen(inventory.ControlPlane, inventory.Etcd, inventory.Worker), chosen(inventory.ControlPlane)
	if _, err := phase("Renew the certificates", chosen(inventory.ControlPlane, inventory.Etcd), same("files")); err != nil {
		return err
	}

	present, err := s.readCertificates(ctx, all, out)
	if err != nil {
		return err
	}
	copies := certs.EtcdCopies(present, chosen(inventory.Etcd))
	_, err = phase("Hand out etcd's certificates", slices.Sorted(maps.Keys(copies)), func(host string) []string {
		return append([]string{"take"}, copies[host]...)
	})
	if err != nil {
		return err
	}
	requests, kubelets := []string{"sign"}, map[string]bool{}
	for _, certificate := range present {
		if certificate.EndsSoon(time.Now()) && certificate.OfKubelet() {
			if kubelets[certificate.Host] = true; certificate.Path == certs.KubeletClient {
				requests = append(requests, certificate.Host+"="+certificate.Encoded)
			}
		}
	}
	var signed map[string]answer
	signer := s.livingControlPlane()
	if len(requests) > 1 {
		if signed, err = phase("Sign the kubelets' certificates", []string{signer}, same(requests...)); err != nil {
			return err
		}
	}
	_, err = phase("Restart the kubelet", slices.Sorted(maps.Keys(kubelets)), func(host string) []string { return append([]string{"kubelet"}, signed[signer][host]...) })
	if err != nil {
		return err
	}
	if _, err := phase("Restart the control plane", controlPlane, same("restart")); err != nil {
		return err
	}
	return errors.Join(s.publishFresh(ctx, out), s.reportCertificates(ctx, all, out))
}

// publishFresh replaces admin.conf, and ~/.kube/config where that is kud's copy of it.
func (s *session) publishFresh(ctx context.Context, out *engine.Output) error {
	fresh, err := s.fetchKubeconfig(ctx, out)
	if err != nil {
		return err
	}
	path := s.input.Folder.Kubeconfig()
	old, _ := os.ReadFile(path) // another controller may have built the cluster
	if had, err := kube.ParseKubeconfig(old); err == nil && !s.publishedIsForeign {
		config, err := kube.ParseKubeconfig(fresh)
		if err == nil {
			fresh, err = had.WithLoginOf(config)
		}
		if err != nil {
			return err
		}
	}
	follow := s.followWithUserCopy()
	s.client, s.publishedIsForeign = nil, false
	out.Notef("%s is new", path)
	return errors.Join(state.Replace(path, fresh, 0o600), follow())
}

func (s *session) reportCertificates(ctx context.Context, hosts []string, out *engine.Output) error {
	after, err := s.readCertificates(ctx, hosts, out)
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

func (s *session) refuseForeign(command string) error {
	if !s.isForeign() {
		return nil
	}
	return finding.Refuse("kubeconfig", fmt.Sprintf("`kud %s` works on the hosts, and this cluster is known by a kubeconfig alone", command), "Give its inventory, without --kubeconfig.")
}
