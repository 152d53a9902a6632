package cluster

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/state"
)

// Environment is what addons' playbooks and test scripts get beyond kud's own.
type Environment struct {
	Folder state.Folder
	Work   workdir.Dir
	Nodes  *Nodes
	// CSARDir and OVNInterface are for those of KUD's time.
	CSARDir, OVNInterface string
	TestImage             string
}

// Variables returns NAME=VALUE entries. client is nil before there is a connection.
func (e Environment) Variables(ctx context.Context, client *kube.Client) []string {
	runner := e.Nodes.Ansible()
	env := []string{
		"kud_inventory_folder=" + string(e.Folder),
		"ANSIBLE_CONFIG=" + runner.Config,
		"CSAR_DIR=" + cmp.Or(e.CSARDir, config.DefaultCSARDir),
		"OVN_CENTRAL_INTERFACE=" + cmp.Or(e.OVNInterface, firstBroadcastInterface()),
		"KUD_TEST_IMAGE=" + e.TestImage,
		"TMPDIR=" + e.Work.Temp(),
	}
	var ownKubectl string
	if client != nil {
		noProxy := strings.TrimPrefix(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))+","+client.Hostname(), ",")
		env = append(env, "KUBECONFIG="+client.Kubeconfig, "K8S_AUTH_KUBECONFIG="+client.Kubeconfig, "NO_PROXY="+noProxy, "no_proxy="+noProxy)
		if KubectlRunsHere(ctx, e.Folder) {
			ownKubectl = e.Folder.Artifacts()
		}
	}
	return append(env, "PATH="+ansible.SearchPath(ownKubectl, os.Getenv("PATH"), runner.Bin))
}

// KubectlRunsHere reports whether the cluster's own kubectl is there, and was built for this kind of machine.
func KubectlRunsHere(ctx context.Context, folder state.Folder) bool {
	_, err := process.Output(ctx, exec.Command(folder.Kubectl(), "version", "--client"))
	return err == nil
}

func firstBroadcastInterface() string {
	interfaces, _ := net.Interfaces() // the variable is then empty, as it was in KUD
	for _, candidate := range interfaces {
		if candidate.Flags&net.FlagBroadcast != 0 {
			return candidate.Name
		}
	}
	return ""
}
