package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/report/timing"
	"kud/orchestrator/internal/state"
)

// Logs copies the log of a step's last attempt. The default step is the last
// that did not pass, or else the last. With follow, it goes on until the step ends.
func Logs(ctx context.Context, request Request, step string, follow bool, out io.Writer) error {
	s, err := look(request)
	defer s.close()
	if err != nil {
		return err
	}
	entry, err := s.entryToShow(step)
	if err != nil {
		return err
	}
	path := s.input.Folder.Path("log", filepath.Base(entry.Log))
	end, err := state.CopyLastAttempt(out, path, entry.Step)
	if err != nil || !follow || entry.Status != state.Started {
		return err
	}
	log, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	for _, err = log.Seek(end, io.SeekStart); err == nil && ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
		going := s.input.Folder.Busy() && s.input.Folder.LoadJournal(new(finding.Findings)).Entry(entry.Step).Status == state.Started
		if _, err = io.Copy(out, log); !going {
			break
		}
	}
	return err
}

// Timings says where the time of the last run went, or that of one step's last attempt.
func Timings(request Request, step string) (*timing.Profile, error) {
	s, err := look(request)
	defer s.close()
	if err != nil {
		return nil, err
	}
	if _, err := s.entryToShow(step); err != nil {
		return nil, err
	}
	events, err := os.Open(s.input.Folder.Path("log", eventLog))
	if err != nil {
		return nil, err
	}
	defer func() { _ = events.Close() }()
	profile, err := timing.Read(events, step)
	if profile == nil && err == nil {
		return nil, finding.Refuse("step", strings.TrimSpace(events.Name()+" holds no run "+step), "Run `kud apply` first.")
	}
	return profile, err
}

func (s *session) entryToShow(step string) (state.Entry, error) {
	var names []string
	var shown state.Entry
	troubled := func(entry state.Entry) bool {
		return (entry.Status == state.Failed || entry.Status == state.Started) && !entry.Time.Before(s.journal.Run.Time)
	}
	for _, entry := range s.journal.Steps {
		names = append(names, entry.Step)
		if entry.Step == step || (step == "" && (troubled(entry) || !troubled(shown))) {
			shown = entry
		}
	}
	if shown.Step != "" {
		return shown, nil
	}
	hint := "These have: " + strings.Join(names, ", ") + "."
	if nearest := finding.Nearest(step, names); nearest != "" {
		hint = "Did you mean " + nearest + "?"
	} else if len(names) == 0 {
		hint = "Run `kud apply` first."
	}
	return shown, finding.Refuse("step", strings.TrimSpace("no step "+step)+" has run on "+s.input.Config.Name, hint)
}

// Kubeconfig prints the cluster's admin.conf or, with merge, adds it to the user's own.
func Kubeconfig(request Request, merge bool, out io.Writer) error {
	s, err := look(request)
	defer s.close()
	if err != nil {
		return err
	}
	if s.isForeign() {
		return finding.Refuse("kubeconfig", "kud did not build this cluster, and has no credentials of its own for it", "Yours are in "+s.input.Config.Kubeconfig+".")
	}
	published, err := os.ReadFile(s.input.Folder.Kubeconfig())
	if err != nil {
		return finding.Refuse("kubeconfig", err.Error(), "`kud apply` and `kud test` put it there.")
	}
	if !merge {
		_, err = out.Write(published)
		return err
	}
	name := "kud-" + s.input.Config.Name
	path, err := mergeKubeconfig(published, name, s.input.Folder.Kubeconfig())
	if err != nil {
		return fmt.Errorf("%s is left as it is: %w", path, err)
	}
	_, err = fmt.Fprintf(out, "%s has the context %s. To switch: kubectl config use-context %[2]s\n", path, name)
	return err
}

// mergeKubeconfig changes the file that kubectl would: the first in KUBECONFIG, or ~/.kube/config.
// It passes over the source, which kud suggests as KUBECONFIG after each run.
func mergeKubeconfig(published []byte, name, source string) (path string, err error) {
	path = append(slices.DeleteFunc(filepath.SplitList(os.Getenv("KUBECONFIG")), func(path string) bool { return path == "" || path == source }), userKubeconfig())[0]
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	own, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	cluster, err := kube.ParseKubeconfig(published)
	if err != nil {
		return path, err
	}
	merged, err := cluster.MergeInto(own, name)
	if err != nil || slices.Equal(merged, own) {
		return path, err
	}
	if len(own) > 0 {
		if err := state.Replace(path+".before-kud", own, 0o600); err != nil {
			return path, err
		}
	}
	return path, state.Replace(path, merged, 0o600)
}
