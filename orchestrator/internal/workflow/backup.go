package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/backup"
	"kud/orchestrator/internal/validate/nodes"
)

// sharedFile is the record and the journal in a backup, in the form that the cluster keeps them.
const sharedFile = "record.json.gz"

// checkBackupPath shows a path that cannot be written before any work is done.
func (s *session) checkBackupPath() {
	if s.input.Goal != plan.Backup || s.Archive == "" {
		return
	}
	if info, err := os.Stat(filepath.Dir(s.Archive)); err != nil || !info.IsDir() || state.Exists(s.Archive) {
		s.found = append(s.found, finding.Finding{
			Check: "output", Severity: finding.Error, Final: true, File: s.Archive, Message: "it is there already, or its folder is not", Hint: "Give the path of a new file.",
		})
	}
}

func (s *session) takeBackup(ctx context.Context, out *engine.Output) error {
	observed, folder := s.input.Observed, s.input.Folder
	servers := slices.DeleteFunc(slices.Clone(s.plan.Change.Servers()), func(host string) bool {
		facts := observed.Machines[host]
		return facts == nil || (!facts.Has(nodes.APIServer) && !facts.HasEtcd())
	})
	controlPlane := slices.IndexFunc(servers, func(host string) bool { return observed.Machines[host].Has(nodes.APIServer) })
	// Without a quorum no member is healthy, and any one's data is better than none.
	sources := append(s.livingEtcdHosts(), slices.DeleteFunc(slices.Clone(servers), func(host string) bool { return !observed.Machines[host].RunsEtcd() })...)
	if controlPlane < 0 || len(sources) == 0 {
		return errors.New("no host that answers runs etcd, or none has the control plane's certificates\nStart etcd, and run this again")
	}
	// Not the temporary folder, which may be in memory.
	dir := folder.Path("backups", ".draft")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	hosts := map[string]any{}
	for _, host := range servers {
		files := map[string]any{"pki.tar": ansible.Text(filepath.Join(dir, backup.PKI, host+".tar"))}
		if host == sources[0] {
			files["snapshot.db"] = ansible.Text(filepath.Join(dir, backup.Snapshot))
		}
		hosts[host] = map[string]any{"kud_files": files}
	}
	runner, err := withInventory(s.ansible, map[string]any{"kud_chosen": map[string]any{"hosts": hosts}})
	if err == nil {
		_, err = runner.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "backup.yml"), Hosts: servers}, out)
	}
	if err := cmp.Or(err, s.copyState(filepath.Join(dir, backup.State))); err != nil {
		return err
	}

	now := time.Now().UTC().Truncate(time.Second)
	path := folder.Path("backups", fmt.Sprintf("%s-%s.tar.gz", s.plan.Name, now.Format("20060102-150405")))
	if s.input.Goal == plan.Backup {
		path = cmp.Or(s.Archive, path)
	}
	err = backup.Write(path, dir, backup.Manifest{
		Name: s.plan.Name, Time: now, Kubernetes: s.plan.Record.BuiltWith["kube_version"], Authority: observed.Authority, ControlPlane: servers[controlPlane],
	})
	if err == nil {
		out.Notef("wrote and verified %s. It holds the cluster's keys and all its Secrets", path)
	}
	return err
}

// keptFiles are those of the cluster's folder that a backup holds as they are.
func keptFiles(folder string) (names []string) {
	for _, pattern := range []string{"state.json", "journal.json", "known_hosts", "artifacts/admin.conf", "credentials/*"} {
		matches, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are well formed
		names = append(names, matches...)
	}
	return names
}

func (s *session) copyState(to string) error {
	packed, err := state.Shared{Record: s.input.Record, Journal: s.journal}.Encode()
	if err == nil {
		err = state.Replace(filepath.Join(to, sharedFile), packed, 0o600)
	}
	for _, name := range keptFiles(string(s.input.Folder)) {
		content, failed := os.ReadFile(s.input.Folder.Path(name))
		if err = errors.Join(err, failed); err == nil {
			err = state.Replace(filepath.Join(to, name), content, 0o600)
		}
	}
	return err
}
