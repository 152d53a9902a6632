package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/cluster/health"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/report/status"
	"kud/orchestrator/internal/state"
)

// look opens a session on a cluster's folder, without its lock. It works while
// a run goes on, and when the inventory is broken or gone.
func look(request Request) (*session, error) {
	s := newSession(request, plan.Test)
	s.readOnly = true
	err := s.makeWorkDir()
	if err == nil {
		err = s.locate()
	}
	if _, refused := errors.AsType[finding.Refusal](err); s.input.Folder == "" || (err != nil && !refused) {
		return s, err
	}
	if !s.input.Folder.Exists() {
		return s, finding.Refuse("cluster-name", fmt.Sprintf("%s holds no cluster named %s", s.Config.Root, s.input.Config.Name), "Check the name and KUD_ROOT, or run `kud apply`.")
	}
	var found finding.Findings
	s.journal = s.input.Folder.LoadJournal(&found)
	return s, s.report(found)
}

// ReadStatus tells of the last runs, and asks the API server.
func ReadStatus(ctx context.Context, request Request) (*status.Cluster, error) {
	s, err := look(request)
	defer s.close()
	if err != nil {
		return nil, err
	}
	return s.status(ctx), nil
}

func (s *session) status(ctx context.Context) *status.Cluster {
	record := s.input.Record
	cluster := &status.Cluster{
		Format: 1, Name: s.input.Config.Name, Folder: string(s.input.Folder), Running: s.input.Folder.Busy(),
		Installed: record.Installed, Kubespray: record.Kubespray, Kubernetes: record.BuiltWith["kube_version"], Runtime: record.BuiltWith["container_manager"],
		Steps: []state.Entry{}, Health: status.NotInstalled, Nodes: []health.Node{},
	}
	if s.journal.Run.Status != "" {
		cluster.LastRun = &s.journal.Run
	}
	for _, entry := range s.journal.Steps {
		entry.Fingerprint, entry.Machines, entry.Objects, entry.Before = "", "", nil, nil
		cluster.Steps = append(cluster.Steps, entry)
	}
	if !record.Installed && !state.Exists(cmp.Or(s.input.Config.Kubeconfig, s.input.Folder.Kubeconfig())) {
		return cluster
	}
	glance, err := s.glance(ctx)
	if s.plan != nil && len(record.Members) > 0 && !s.isForeign() {
		// Over SSH, since an expired one is a reason for the API server's silence.
		cluster.Certificates, _ = s.readCertificates(ctx, s.plan.Change.Servers(), s.output()) // `kud certs` tells of a silent host
	}
	if err == nil && glance.Fault == "" {
		glance.Fault, err = s.addonFault(ctx)
	}
	if s.plan != nil && record.Installed && !s.isForeign() {
		var fault string
		fault, cluster.Pending = s.glanceAtServers(ctx)
		glance.Fault = cmp.Or(glance.Fault, fault)
	}
	switch cluster.Nodes = append(cluster.Nodes, glance.Nodes...); {
	case err != nil:
		cluster.Health, cluster.Reason = status.Unknown, s.gist(err.Error())
	case glance.Fault != "":
		cluster.Health, cluster.Reason = status.NotReady, s.Secrets.Mask(glance.Fault)
	case glance.Unknown != "":
		cluster.Health, cluster.Reason = status.Unknown, s.gist(glance.Unknown)
	default:
		cluster.Health = status.Ready
	}
	return cluster
}

// addonFault looks at Kata, and at all that the cluster lists: another admin may have installed it.
func (s *session) addonFault(ctx context.Context) (fault string, err error) {
	if installed := s.input.Record.Kata; installed != nil && s.journal.Entry(plan.Kata).Status != "" {
		if fault, err := kata.Verify(ctx, s.client, installed.Shims); fault != "" || err != nil {
			return "Kata: " + fault, err
		}
	}
	ledger, err := deploy.ReadLedger(ctx, s.client)
	for _, entry := range ledger {
		if entry.Name == plan.Manifests || entry.Name == plan.Machines {
			continue // kud does not wait for these either
		}
		if fault, err = s.cluster(s.output()).Verify(ctx, entry.Name); fault == "" && err == nil && entry.Playbook {
			fault, err = s.playbookFault(ctx, s.journal.Entry(plan.Addon+"/"+entry.Name))
		}
		if fault != "" || err != nil {
			return plan.Owner(entry.Name) + ": " + fault, err
		}
	}
	return "", err
}

// glanceAtServers asks over SSH for what the API server does not show. `kud check` tells of a host that is silent.
func (s *session) glanceAtServers(ctx context.Context) (fault string, pending []component.Difference) {
	defer func(env []string) { s.ansible.Env = env }(s.ansible.Env)
	s.ansible.Env = append(slices.Clone(s.ansible.Env), s.impatientSSH())
	answers, _ := s.runScript(ctx, script{
		title: "Look at etcd and the control plane", files: []string{"etcd.sh", "members.sh", "components.sh"}, hosts: s.plan.Change.Servers(), arguments: same(componentsQuestion),
	}, s.output())
	reports := map[string]component.Report{}
	for _, host := range s.plan.Change.Servers() {
		reports[host] = component.Report(answers[host])
		fault = cmp.Or(fault, plan.EtcdFault(reports[host]))
	}
	pending, _ = plan.PendingSettings(s.input.Inventory, s.plan.ProxyMode, reports)
	return fault, pending
}

// glance needs the inventory for the members, and for the way through a bastion.
func (s *session) glance(ctx context.Context) (health.Glance, error) {
	kubeconfig, err := os.ReadFile(cmp.Or(s.input.Config.Kubeconfig, s.input.Folder.Kubeconfig()))
	if err == nil {
		err = s.reachOut(ctx)
	}
	if err != nil {
		return health.Glance{}, err
	}
	if s.isForeign() {
		err = s.connectForeign(ctx)
	} else {
		err = s.dial(ctx, kubeconfig, s.output())
	}
	if err != nil {
		return health.Glance{}, err
	}
	return s.healthCheck().Glance(ctx)
}

// reachOut readies a session from look to connect.
func (s *session) reachOut(ctx context.Context) error {
	if s.plan != nil {
		return nil
	}
	s.found, s.input.Config = nil, s.Config
	if err := s.load(ctx); err != nil {
		return err
	}
	if len(s.members()) == 0 && !s.isForeign() {
		return s.plan.Findings.Err()
	}
	return s.useLogin()
}
