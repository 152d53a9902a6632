package workflow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/backup"
)

// opened is a backup that has been verified and unpacked.
type opened struct {
	backup.Manifest
	shared state.Shared
}

// openBackup comes before any connection.
func (s *session) openBackup() error {
	if s.input.Goal != plan.Apply || s.Archive == "" {
		return nil
	}
	manifest, err := backup.Read(s.Archive, s.workPath("backup"))
	var packed []byte
	if err == nil {
		packed, err = os.ReadFile(s.workPath("backup", backup.State, sharedFile))
	}
	if s.backup.Manifest = manifest; err == nil {
		s.backup.shared, err = state.DecodeShared(packed)
	}
	if err != nil {
		return finding.Refuse("backup", fmt.Sprintf("cannot use %s: %v", s.Archive, err), "Give another backup. The cluster was not touched.")
	}
	s.input.Archive = &plan.Archive{
		Path: s.Archive, Name: manifest.Name, Kubernetes: manifest.Kubernetes, Authority: manifest.Authority, Taken: manifest.Time.Format(time.RFC3339),
	}
	s.ownRelease = s.backup.shared.Record.Kubespray
	return nil
}

func (s *session) send(ctx context.Context, name, as string, hosts []string, out *engine.Output) error {
	chosen := map[string]any{}
	for _, host := range hosts {
		chosen[host] = nil
	}
	runner, err := withInventory(s.ansible, map[string]any{"kud_chosen": map[string]any{"hosts": chosen}})
	if err == nil {
		vars := map[string]any{"kud_file": ansible.Text(s.workPath("backup", name)), "kud_name": as}
		_, err = runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "send.yml"), Vars: vars, Hosts: hosts}, out)
	}
	return err
}

func (s *session) restorePhase(ctx context.Context, out *engine.Output, title string, hosts []string, arguments ...string) (map[string]answer, error) {
	return s.runScript(ctx, script{title: title, files: []string{"kubernetes.sh", "etcd.sh", "restore.sh"}, hosts: hosts, arguments: same(arguments...)}, out)
}

// seedAuthority has bare hosts become the cluster of the backup, so that its credentials and encrypted Secrets hold again.
func (s *session) seedAuthority(ctx context.Context, out *engine.Output) error {
	hosts := s.input.Inventory.Names(inventory.ControlPlane)
	if err := s.send(ctx, filepath.Join(backup.PKI, filepath.Base(s.backup.ControlPlane)+".tar"), "pki.tar", hosts, out); err != nil {
		return err
	}
	if _, err := s.restorePhase(ctx, out, "Put the authorities in place", hosts, "seed"); err != nil {
		return err
	}
	return s.restoreCredentials()
}

func (s *session) restoreCredentials() (err error) {
	from := s.workPath("backup", backup.State)
	for _, name := range keptFiles(from) {
		if content, failed := os.ReadFile(filepath.Join(from, name)); failed != nil {
			err = errors.Join(err, failed)
		} else if filepath.Dir(name) == "credentials" {
			_, failed = state.CreateIfAbsent(s.input.Folder.Path(name), content, 0o600)
			err = errors.Join(err, failed)
		}
	}
	return err
}

// restore unpacks the snapshot beside the living data first, so that whatever can fail does so while the cluster still runs.
func (s *session) restore(ctx context.Context, out *engine.Output) error {
	etcd, servers := s.plan.Change.Etcd(), s.plan.Change.Servers()
	described, err := s.restorePhase(ctx, out, "Read etcd's settings", etcd, "describe")
	if err != nil {
		return err
	}
	var members []string
	for _, host := range etcd {
		members = append(members, described[host].first("member"))
	}
	if err := s.send(ctx, backup.Snapshot, "snapshot.db", etcd, out); err != nil {
		return err
	}
	for _, phase := range []struct {
		title            string
		hosts, arguments []string
	}{
		// A new token, so that no member from before can join.
		{"Unpack the snapshot", etcd, []string{"prepare", strings.Join(members, ","), fmt.Sprint("kud-", time.Now().Unix())}},
		{"Stop the control plane and etcd", servers, []string{"stop"}},
		{"Exchange etcd's data", etcd, []string{"swap"}},
		{"Start etcd, the control plane and the kubelets", s.members(), []string{"start"}},
		{"Wait for the API servers", servers, []string{"await"}},
		{"Restart kube-proxy and CoreDNS", s.nodes(), []string{"refresh"}},
	} {
		if _, err := s.restorePhase(ctx, out, phase.title, phase.hosts, phase.arguments...); err != nil {
			return err
		}
	}
	out.Notef("the cluster is as it was at %s. etcd's data from before is in the folder kud-before-restore, beside the new", s.input.Archive.Taken)
	s.rewindJournal()
	return errors.Join(s.restoreCredentials(), s.saveRecord())
}

// rewindJournal takes from the backup what is about the cluster's content. The hosts themselves have not gone back.
func (s *session) rewindJournal() {
	onHosts := func(entry state.Entry) bool {
		return slices.Contains([]string{plan.Preconfigure, plan.EtcdVolume, plan.Kubespray, plan.ControlPlane, plan.FeatureGates, plan.Health}, entry.Step)
	}
	s.journal.Steps = slices.Concat(slices.DeleteFunc(s.journal.Steps, func(entry state.Entry) bool { return !onHosts(entry) }),
		slices.DeleteFunc(slices.Clone(s.backup.shared.Journal.Steps), onHosts))
	record, then := &s.plan.Record, s.backup.shared.Record
	record.AddonVersions = then.AddonVersions
	// Their Node objects are back, and --prune removes them.
	for _, member := range then.Members {
		if !slices.ContainsFunc(record.Members, func(now state.Member) bool { return now.Name == member.Name }) {
			record.Members = append(record.Members, member)
		}
	}
}
