package cluster

import (
	"context"
	"path"
	"strings"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/render"
)

// KubeadmVerdicts has each host's own kubeadm validate the configurations that are meant for it, and returns its
// objection to each file, or "". A host has no objection when it lacks the kubeadm of this version.
func KubeadmVerdicts(ctx context.Context, nodes Runner, version string, files []render.File, out ansible.Reporter) ([]string, error) {
	verdicts, asked, texts := make([]string, len(files)), map[string][]int{}, map[string][]string{}
	for i, file := range files {
		if path.Base(file.Path) == "kubeadm-config.yaml" {
			asked[file.Host], texts[file.Host] = append(asked[file.Host], i), append(texts[file.Host], file.Content)
		}
	}
	if len(asked) == 0 {
		return verdicts, nil
	}
	playbook, hosts := Own("kubeadm.yml"), map[string]any{}
	for host, contents := range texts {
		playbook.Hosts, hosts[host] = append(playbook.Hosts, host), map[string]any{"kud_configurations": Texts(contents)}
	}
	playbook.Impatient = true
	// With pipelining, no file is left on the node.
	playbook = playbook.Choosing(hosts).With(map[string]any{"kud_version": ansible.Text(version)}).WithEnv("ANSIBLE_PIPELINING=1")
	said, err := ansible.Decode[[]struct {
		Status int    `json:"rc"`
		Stderr string `json:"stderr"`
	}](nodes.Run(ctx, playbook, out))
	for host, results := range said {
		for i, result := range results[:min(len(results), len(asked[host]))] {
			if result.Status != 0 {
				verdicts[asked[host][i]] = lastObjection(result.Stderr)
			}
		}
	}
	return verdicts, err
}

// lastObjection passes over kubeadm's warnings before it, and its advice after it.
func lastObjection(stderr string) (objection string) {
	for line := range strings.Lines(stderr) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "To see the stack trace") {
			objection = strings.TrimPrefix(line, "error: ")
		}
	}
	return objection
}
