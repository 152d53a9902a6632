package lab

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"kud/tests/lab/internal/artifact"
)

// NextVariables is the path of what replaces group_vars/all/lab.yml for Options.NextKubeVersion.
func (l *Lab) NextVariables() string { return l.dir.path("next.yml") }

func (b builder) writeInventory() error {
	hosts, err := render("hosts.ini", b.Lab)
	if err != nil {
		return err
	}
	variables, err := b.variables(b.options.KubeVersion, b.artifacts.Files)
	if err == nil {
		err = writeFiles(b.InventoryDir(), map[string]string{"hosts.ini": hosts, "group_vars/all/lab.yml": variables})
	}
	if err != nil || b.next == nil {
		return err
	}
	variables, err = b.variables(b.options.NextKubeVersion, b.next.Files)
	return errors.Join(err, os.WriteFile(b.NextVariables(), []byte(variables), 0o644))
}

func (b builder) variables(kubeVersion string, files map[string]artifact.File) (string, error) {
	var api string
	switch {
	case b.options.Balancer:
		api = controllerAddress
	case b.options.Minimal && !b.options.LocalBalancer:
		api = b.Nodes[0].Address
	}
	versions := map[string]string{
		"containerd": artifact.OldContainerdVersion,
		"coredns":    artifact.CoreDNSVersion,
		"crictl":     artifact.CrictlVersion,
		"etcd":       artifact.EtcdVersion,
		"pod_infra":  artifact.PauseVersion,
		"runc":       artifact.RuncVersion,
	}
	if !b.options.Minimal {
		versions["containerd"], versions["flannel"], versions["flannel_cni"] = artifact.ContainerdVersion, artifact.FlannelVersion, artifact.FlannelPluginVersion
	}
	return render("lab.yml", map[string]any{
		"KubeVersion":   kubeVersion,
		"Versions":      versions,
		"Files":         files,
		"API":           api,
		"Minimal":       b.options.Minimal,
		"Controller":    controllerAddress,
		"Mirror":        mirrorAddress,
		"Registry":      registryAddress,
		"PodSubnet":     podSubnet,
		"ServiceSubnet": serviceSubnet,
	})
}

func render(name string, data any) (string, error) {
	parsed, err := template.ParseFS(assets, "templates/"+name+".tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Option("missingkey=error").Execute(&text, data)
	return text.String(), err
}

// writeFiles writes files that all can read, whatever the umask: some become a node's /etc.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
		for mode := os.FileMode(0o644); path != dir; path, mode = filepath.Dir(path), 0o755 {
			if err := os.Chmod(path, mode); err != nil {
				return err
			}
		}
	}
	return nil
}
