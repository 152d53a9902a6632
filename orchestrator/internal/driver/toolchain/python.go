package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/state"
)

// buildEnvironment returns the bin folder of a virtual environment that holds
// the checkout's requirements. Releases with equal requirements share one.
func buildEnvironment(ctx context.Context, cfg config.Toolchain, release kubespray.Release, checkout string, note func(string)) (string, error) {
	requirements := filepath.Join(checkout, "requirements.txt")
	content, err := os.ReadFile(requirements)
	if err != nil {
		return "", fmt.Errorf("%w\nUse a whole checkout, or set KUD_ANSIBLE_DIR to an Ansible for it", err)
	}
	dir := environmentDir(cfg, content)
	bin := filepath.Join(dir, "bin")
	return bin, once(ctx, dir, func() bool { return usableEnvironment(bin) }, func() error {
		python, err := findPython(ctx, cfg.Python, release)
		if err != nil {
			return err
		}
		note(fmt.Sprintf("installing Ansible for kubespray %s into %s", release.Tag, dir))
		if _, err := process.Output(ctx, exec.Command(python, "-m", "venv", dir)); err != nil {
			return fmt.Errorf("%s cannot create a virtual environment: %w", python, err)
		}
		pip := exec.Command(filepath.Join(bin, "python"), "-I", "-m", "pip", "install", "--quiet", "--no-input", "--no-user",
			"--disable-pip-version-check", "--requirement", requirements)
		pip.Args = append(pip.Args, pipSource(cfg.Mirror, content)...)
		if _, err := process.Output(ctx, pip); err != nil && pipSource(cfg.Mirror, content) != nil {
			return fmt.Errorf("cannot install %s from %s: %w\n"+
				"Serve or push a bundle there whose wheels were made on a machine like this one, or set PIP_INDEX_URL or KUD_ANSIBLE_DIR", requirements, cfg.Mirror.Files, err)
		} else if err != nil {
			return fmt.Errorf("cannot install %s: %w\n"+
				"Set https_proxy or PIP_INDEX_URL if you need one, or KUD_ANSIBLE_DIR to an existing Ansible", requirements, err)
		}
		if !usableEnvironment(bin) {
			return fmt.Errorf("%s did not bring ansible-playbook\nSet KUD_ANSIBLE_DIR to an existing Ansible", requirements)
		}
		return nil
	})
}

func environmentDir(cfg config.Toolchain, requirements []byte) string {
	return filepath.Join(cfg.CacheDir, "ansible", fmt.Sprintf("%.6x", sha256.Sum256(requirements)))
}

// usableEnvironment also notices that the Python behind the link was uninstalled.
func usableEnvironment(bin string) bool {
	return state.Exists(filepath.Join(bin, "python")) && state.Exists(filepath.Join(bin, "ansible-playbook"))
}

// Debian ships ensurepip apart from Python, and venv fails late without it.
const describePython = `import sys, importlib.util as u; print("%d.%d" % sys.version_info[:2], bool(u.find_spec("ensurepip")))`

func findPython(ctx context.Context, chosen string, release kubespray.Release) (string, error) {
	suitable := release.Pythons
	if !release.Known() {
		suitable = kubespray.Releases[0].Pythons
	}
	candidates := []string{chosen}
	if chosen == "" {
		candidates = []string{"python3"}
		for _, version := range suitable {
			candidates = append(candidates, "python"+version)
		}
	}
	var seen []string
	for _, python := range candidates {
		said, err := process.Output(ctx, exec.Command(python, "-I", "-c", describePython))
		version, hasPip, _ := strings.Cut(strings.TrimSpace(said), " ")
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case err != nil:
			seen = append(seen, python+" does not run")
		case !slices.Contains(suitable, version) && (release.Known() || chosen == ""):
			seen = append(seen, python+" is "+version)
		case hasPip != "True":
			seen = append(seen, python+" lacks the venv module")
		default:
			return python, nil
		}
	}
	return "", fmt.Errorf("kubespray %s needs Python %s with its venv module, but %s\n"+
		"Install one (on Debian and Ubuntu, such as python%s-venv), or set KUD_PYTHON to one, or KUD_ANSIBLE_DIR to an existing Ansible. "+
		"An older KUBESPRAY_VERSION takes an older Python",
		release.Tag, strings.Join(suitable, " or "), strings.Join(seen, ", "), suitable[len(suitable)-1])
}
