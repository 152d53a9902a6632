package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/kubespray"
)

// Wheels is a set of Python packages that a controller installs.
type Wheels struct {
	// Path is its folder on a mirror of files.
	Path, Title  string
	requirements []byte
	python       string
	// versions are the Pythons to download for.
	versions []string
}

// Wheels returns Ansible's and Mitogen's, for each Python that runs the release.
func (t Toolchain) Wheels(release kubespray.Release) ([]Wheels, error) {
	requirements, err := os.ReadFile(filepath.Join(t.Kubespray, "requirements.txt"))
	python := filepath.Join(t.AnsibleBin, "python3")
	return []Wheels{
		{wheelsPath(requirements), "Ansible's wheels", requirements, python, release.Pythons},
		{wheelsPath([]byte(mitogenRequirement)), "Mitogen's wheel", []byte(mitogenRequirement), python, release.Pythons[:1]},
	}, err
}

// Download has pip put the wheels for this machine's platform into dir.
func (w Wheels) Download(ctx context.Context, dir string) error {
	for _, version := range w.versions {
		pip := exec.Command(w.python, "-I", "-m", "pip", "download", "--quiet", "--no-input", "--disable-pip-version-check",
			"--only-binary=:all:", "--python-version", version, "--dest", dir, "--requirement", "/dev/stdin")
		if version == "3.10" {
			// pip reads cryptography's markers for the Python that runs it, which may not need this.
			pip.Args = append(pip.Args, "typing-extensions")
		}
		pip.Stdin = bytes.NewReader(w.requirements)
		if _, err := process.Output(ctx, pip); err != nil {
			return fmt.Errorf("cannot download %s for Python %s: %w\nSet https_proxy or PIP_INDEX_URL if you need one", w.Title, version, err)
		}
	}
	return nil
}
