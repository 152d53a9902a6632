package toolchain

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/state"
)

// The Mitogen that the known releases were verified with. Its wheel is pure Python, and needs no other.
const (
	mitogenVersion = "0.3.54"
	mitogenSHA256  = "ed7f209225069cbbe0c2f25ec5e4cd88e43bcb7ae0d55c61850083c96b81591d"

	mitogenRequirement = "mitogen==" + mitogenVersion + " --hash=sha256:" + mitogenSHA256 + "\n"
)

// Mitogen returns the folder of Mitogen's packages. It is installed apart
// from Ansible, which may be the user's own.
func (t Toolchain) Mitogen(ctx context.Context, cfg config.Toolchain) (string, error) {
	dir := filepath.Join(cfg.CacheDir, "mitogen", mitogenVersion)
	return dir, once(ctx, dir, func() bool { return state.Exists(filepath.Join(dir, "ansible_mitogen")) }, func() error {
		// An install goes on without Mitogen, so a site with no route out should not wait for it.
		pip := exec.Command(filepath.Join(t.AnsibleBin, "python3"), "-I", "-m", "pip", "install", "--quiet", "--no-input", "--no-user",
			"--disable-pip-version-check", "--retries=0", "--timeout=5", "--target", dir, "--requirement", "/dev/stdin")
		pip.Args = append(pip.Args, pipSource(cfg.Mirror, []byte(mitogenRequirement))...)
		pip.Stdin = strings.NewReader(mitogenRequirement)
		if _, err := process.Output(ctx, pip); err != nil {
			return fmt.Errorf("cannot install Mitogen %s: %w", mitogenVersion, err)
		}
		return nil
	})
}
