package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"kud/orchestrator/internal/check"
	"kud/orchestrator/internal/health"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/status"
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
	if _, refused := errors.AsType[check.Refusal](err); s.input.Folder == "" || (err != nil && !refused) {
		return s, err
	}
	if !s.input.Folder.Exists() {
		return s, check.Refuse("cluster-name", fmt.Sprintf("%s holds no cluster named %s", s.Config.Root, s.input.Config.Name), "Check the name and KUD_ROOT, or run `kud apply`.")
	}
	var found check.Findings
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
	switch cluster.Nodes = append(cluster.Nodes, glance.Nodes...); {
	case err != nil:
		cluster.Health, cluster.Reason = status.Unknown, s.gist(err.Error())
	case glance.Fault != "":
		cluster.Health, cluster.Reason = status.NotReady, glance.Fault
	default:
		cluster.Health = status.Ready
	}
	return cluster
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
