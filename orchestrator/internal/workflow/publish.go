package workflow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// publishAccess connects, and leaves kubectl and ~/.kube/config where
// installer.sh did, but never over what is there.
func (s *session) publishAccess(ctx context.Context, out *engine.Output) error {
	if s.isForeign() {
		return s.observeForeign(ctx, out)
	}
	if err := s.connect(ctx, time.Minute, out); err != nil {
		return err
	}
	if err := errors.Join(s.removeLeftovers(ctx, out), s.reportDropped(ctx, out)); err != nil {
		return err
	}
	if err := errors.Join(s.offerPrograms(ctx, out), s.noteKubespraysObjects(ctx)); err != nil {
		return err
	}
	if s.input.Goal != plan.Apply || s.Config.Pooled {
		return nil
	}
	published := s.input.Folder.Kubeconfig()
	content, err := os.ReadFile(published)
	if err != nil {
		return err
	}
	// The cluster is built: a home folder that cannot be written must not stop the rest.
	path := userKubeconfig()
	if created, err := state.CreateIfAbsent(path, content, 0o600); err != nil {
		out.Warnf("cannot write ~/.kube/config: %v", err)
	} else if created {
		out.Notef("wrote %s", path)
	} else if existing, _ := os.ReadFile(path); !bytes.Equal(existing, content) {
		out.Notef("%s is left as it is; for this cluster: export KUBECONFIG=%s", path, published)
	}
	if s.Config.Installer && !onPath("kubectl") {
		s.installKubectl(out)
	}
	return s.writeInfo(content)
}

// userKubeconfig returns the path of ~/.kube/config.
func userKubeconfig() string {
	return filepath.Join(home(), ".kube", "config")
}

// followWithUserCopy returns what gives ~/.kube/config the new admin.conf, or removes it with that, if it is a copy of the present one.
func (s *session) followWithUserCopy() (follow func() error) {
	before, _ := os.ReadFile(s.input.Folder.Kubeconfig()) // either may be absent
	return func() error {
		if own, _ := os.ReadFile(userKubeconfig()); len(own) == 0 || !bytes.Equal(own, before) {
			return nil
		}
		after, err := os.ReadFile(s.input.Folder.Kubeconfig())
		if errors.Is(err, fs.ErrNotExist) {
			return os.Remove(userKubeconfig())
		} else if err != nil || bytes.Equal(after, before) {
			return err
		}
		return state.Replace(userKubeconfig(), after, 0o600)
	}
}

// offerPrograms puts the cluster's own kubectl first on the children's PATH,
// unless it was built for another kind of machine. KUD-era addons also call helm.
func (s *session) offerPrograms(ctx context.Context, out *engine.Output) error {
	kubectl := s.input.Folder.Kubectl()
	programs := []string{kubectl}
	if slices.ContainsFunc(s.input.Addons, hasPlaybook) && s.plan.HelmOnNodes && !onPath("helm") {
		programs = append(programs, filepath.Join(s.input.Folder.Artifacts(), "helm"))
	}
	for _, path := range programs {
		if !state.Exists(path) {
			fetch := ansible.Playbook{Path: s.workPath("playbooks", "program.yml"), Vars: map[string]any{"kud_program": ansible.Text(path)}}
			if _, err := s.ansible.Run(ctx, fetch, out); err != nil {
				return err
			}
		}
		if err := os.Chmod(path, 0o755); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if _, err := process.Output(ctx, exec.Command(kubectl, "version", "--client")); err == nil {
		s.kubectlDir = filepath.Dir(kubectl)
	}
	return nil
}

func (s *session) installKubectl(out *engine.Output) {
	content, err := os.ReadFile(s.input.Folder.Kubectl())
	searched := filepath.SplitList(os.Getenv("PATH"))
	for _, dir := range []string{"/usr/local/bin", filepath.Join(home(), ".local", "bin"), filepath.Join(home(), "bin")} {
		if err != nil || s.kubectlDir == "" || !slices.Contains(searched, dir) {
			continue
		}
		if created, _ := state.CreateIfAbsent(filepath.Join(dir, "kubectl"), content, 0o755); created {
			out.Notef("installed %s", filepath.Join(dir, "kubectl"))
			return
		}
	}
	out.Warnf("kubectl is not on PATH, and kud could not put it there; the nodes' own is %s", s.input.Folder.Kubectl())
}

func (s *session) writeInfo(kubeconfig []byte) error {
	config, err := kube.ParseKubeconfig(kubeconfig)
	if err != nil {
		return err
	}
	info := fmt.Sprintf("Kubernetes Info\n===============\nAPI server: https://%s\nKubeconfig: %s\n", config.Address(), s.input.Folder.Kubeconfig())
	return state.Replace(s.input.Folder.Path("log", "k8s_info.log"), []byte(info), 0o644)
}
