// Package kubeconfig connects, and leaves kubectl and ~/.kube/config where installer.sh did, but never over what is there.
package kubeconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state"
)

// Step is all that it needs.
type Step struct {
	Folder state.Folder
	Nodes  cluster.Runner
	API    cluster.Connector
	// OnConnect holds what a run does first with a connection.
	OnConnect []cluster.APIAction
	// FetchHelm is set when addons of KUD's time may call it, and only the nodes have one.
	FetchHelm bool
	// ForUser writes ~/.kube/config, and InstallKubectl puts kubectl on PATH too.
	ForUser, InstallKubectl bool
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: cluster.Connected(s.API, s.run)} }

func (s Step) run(ctx context.Context, client *kube.Client, out *engine.Output) error {
	for _, act := range s.OnConnect {
		if err := act(ctx, client, out); err != nil {
			return err
		}
	}
	if err := s.fetchPrograms(ctx, out); err != nil || !s.ForUser {
		return err
	}
	published := s.Folder.Kubeconfig()
	content, err := os.ReadFile(published)
	if err != nil {
		return err
	}
	// The cluster is built: a home folder that cannot be written must not stop the rest.
	path := cluster.UserKubeconfig()
	if created, err := state.CreateIfAbsent(path, content, 0o600); err != nil {
		out.Warnf("cannot write ~/.kube/config: %v", err)
	} else if created {
		out.Notef("wrote %s", path)
	}
	if s.InstallKubectl && !process.OnPath("kubectl") {
		s.installKubectl(ctx, out)
	}
	config, err := kube.ParseKubeconfig(content)
	if err != nil {
		return err
	}
	info := fmt.Sprintf("Kubernetes Info\n===============\nAPI server: https://%s\nKubeconfig: %s\n", config.Address(), published)
	return state.Replace(s.Folder.Path("log", "k8s_info.log"), []byte(info), 0o644)
}

func (s Step) fetchPrograms(ctx context.Context, out *engine.Output) error {
	programs := []string{s.Folder.Kubectl()}
	if s.FetchHelm && !process.OnPath("helm") {
		programs = append(programs, filepath.Join(s.Folder.Artifacts(), "helm"))
	}
	for _, path := range programs {
		if !state.Exists(path) {
			if _, err := s.Nodes.Run(ctx, cluster.Own("program.yml").With(map[string]any{"kud_program": ansible.Text(path)}), out); err != nil {
				return err
			}
		}
		if err := os.Chmod(path, 0o755); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s Step) installKubectl(ctx context.Context, out *engine.Output) {
	content, err := os.ReadFile(s.Folder.Kubectl())
	usable, searched := err == nil && cluster.KubectlRunsHere(ctx, s.Folder), filepath.SplitList(os.Getenv("PATH"))
	for _, dir := range []string{"/usr/local/bin", filepath.Join(process.Home(), ".local", "bin"), filepath.Join(process.Home(), "bin")} {
		if !usable || !slices.Contains(searched, dir) {
			continue
		}
		if created, _ := state.CreateIfAbsent(filepath.Join(dir, "kubectl"), content, 0o755); created {
			out.Notef("installed %s", filepath.Join(dir, "kubectl"))
			return
		}
	}
	out.Warnf("kubectl is not on PATH, and kud could not put it there; the nodes' own is %s", s.Folder.Kubectl())
}
