package toolchain

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/state"
)

// FindAnsible returns the bin folder of any Ansible at hand, without the
// network. Every version reads an inventory.
func FindAnsible(cfg config.Toolchain) (string, error) {
	if cfg.AnsibleDir != "" {
		return binFolder(cfg.AnsibleDir)
	}
	for _, mark := range finishedEnvironments(cfg.CacheDir) {
		if bin := filepath.Join(strings.TrimSuffix(mark, ".done"), "bin"); usableEnvironment(bin) {
			return bin, nil
		}
	}
	if path, err := exec.LookPath("ansible-inventory"); err == nil {
		return filepath.Dir(path), nil
	}
	return "", finding.Refuse("ansible", "kud has no Ansible to read the inventory with",
		"Run `kud setup`, put ansible-inventory on PATH, or set KUD_ANSIBLE_DIR.")
}

func finishedEnvironments(cache string) []string {
	dir := filepath.Join(cache, "ansible")
	marks, _ := fs.Glob(os.DirFS(dir), "*.done") // only a bad pattern fails
	for i, mark := range marks {
		marks[i] = filepath.Join(dir, mark)
	}
	return marks
}

// binFolder accepts a virtual environment, or its bin folder.
func binFolder(dir string) (string, error) {
	for _, bin := range []string{filepath.Join(dir, "bin"), dir} {
		if state.Exists(filepath.Join(bin, "ansible-playbook")) {
			return bin, nil
		}
	}
	return "", finding.Refuse("ansible", fmt.Sprintf("KUD_ANSIBLE_DIR: no ansible-playbook in %s or its bin folder", dir),
		"Point it to an Ansible installation, or unset it to have one built.")
}

func checkAnsibleVersion(ctx context.Context, bin string, release kubespray.Release) error {
	if !release.Known() {
		return nil
	}
	version, err := ansible.Version(ctx, bin)
	if err != nil {
		return err
	}
	if version.LessThan(semver.MustParse(release.AnsibleFrom)) || !version.LessThan(semver.MustParse(release.AnsibleBelow)) {
		return finding.Refuse("ansible",
			fmt.Sprintf("KUD_ANSIBLE_DIR has ansible-core %s, but kubespray %s needs %s or later, below %s",
				version, release.Tag, release.AnsibleFrom, release.AnsibleBelow),
			"Install kubespray's requirements.txt there, or unset KUD_ANSIBLE_DIR to have the right one built.")
	}
	return nil
}
