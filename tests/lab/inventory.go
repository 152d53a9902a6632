package lab

import (
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"kud/tests/lab/internal/artifact"
)

func (l *Lab) writeInventory(kubeVersion string, files map[string]artifact.File) error {
	hosts, err := render("hosts.ini", l)
	if err != nil {
		return err
	}
	variables, err := render("lab.yml", map[string]any{
		"KubeVersion": kubeVersion,
		"Versions": map[string]string{
			"containerd": artifact.ContainerdVersion,
			"coredns":    artifact.CoreDNSVersion,
			"crictl":     artifact.CrictlVersion,
			"etcd":       artifact.EtcdVersion,
			"pod_infra":  artifact.PauseVersion,
			"runc":       artifact.RuncVersion,
		},
		"Files":         files,
		"Nodes":         l.Nodes,
		"Controller":    controllerAddress,
		"Mirror":        mirrorAddress,
		"Registry":      registryAddress,
		"PodSubnet":     podSubnet,
		"ServiceSubnet": serviceSubnet,
	})
	if err != nil {
		return err
	}
	return writeFiles(l.InventoryDir(), map[string]string{"hosts.ini": hosts, "group_vars/all/lab.yml": variables})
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
