// Package ansible is the only package that starts Ansible.
package ansible

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/driver/process"
)

// Runner starts the programs of one Ansible installation.
type Runner struct {
	Bin string
	// WorkDir is a private folder for the files that Ansible is handed.
	WorkDir string
	// Callbacks is the folder of kud's callback plugin.
	Callbacks string
	// Config is the ansible.cfg to use.
	Config string
	// Env is added to kud's own environment.
	Env         []string
	Inventories []string
	// Outline is set by UseInventories.
	Outline Outline
	// VaultArgs open the vault.
	VaultArgs []string
	// ExtraVars are the files of the user's -e arguments.
	ExtraVars []string
	Verbose   bool
}

func (r *Runner) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(r.Bin, program), args...)
	cmd.Env = slices.Concat(os.Environ(), []string{
		"ANSIBLE_CONFIG=" + r.Config,
		"ANSIBLE_CALLBACK_PLUGINS=" + SearchPath(r.Callbacks, os.Getenv("ANSIBLE_CALLBACK_PLUGINS")),
		// Without these, a broken inventory is a warning and exit status 0.
		"ANSIBLE_INVENTORY_UNPARSED_FAILED=1",
		"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1",
		"ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS=ignore",
		// kubespray's cache in /tmp is shared by all clusters, and outlives rebuilt nodes.
		"ANSIBLE_CACHE_PLUGIN_CONNECTION=" + filepath.Join(r.WorkDir, "facts"),
		"ANSIBLE_RETRY_FILES_ENABLED=0",
		"ANSIBLE_FORCE_COLOR=0",
		"ANSIBLE_NOCOLOR=1",
		"ANSIBLE_NOCOWS=1",
		// Python would write into kubespray's tree.
		"PYTHONDONTWRITEBYTECODE=1",
		"PYTHONUNBUFFERED=1",
		"LC_ALL=" + utf8Locale(),
	}, r.Env)
	return cmd
}

func utf8Locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}

// SearchPath joins the folders that are set.
func SearchPath(folders ...string) string {
	return strings.Join(slices.DeleteFunc(folders, func(folder string) bool { return folder == "" }), ":")
}

func repeatFlag(flag, prefix string, values []string) []string {
	var args []string
	for _, value := range values {
		args = append(args, flag, prefix+value)
	}
	return args
}

var coreVersion = regexp.MustCompile(`\d+\.\d+\.\d+`)

// Version returns the version of ansible-core in bin.
func Version(ctx context.Context, bin string) (*semver.Version, error) {
	cmd := exec.Command(filepath.Join(bin, "ansible-playbook"), "--version")
	cmd.Env = append(os.Environ(), "LC_ALL="+utf8Locale())
	said, err := process.Output(ctx, cmd)
	if err != nil {
		return nil, fmt.Errorf("%s does not run: %w", cmd.Path, err)
	}
	version, err := semver.NewVersion(coreVersion.FindString(said))
	if err != nil {
		return nil, fmt.Errorf("%s printed no version: %w", cmd.Path, err)
	}
	return version, nil
}

// Galaxy installs the roles and collections of a requirements file, to where
// the runner's environment puts them.
func (r *Runner) Galaxy(ctx context.Context, requirements string, log io.Writer) error {
	cmd := r.command("ansible-galaxy", "install", "--force", "--role-file", requirements)
	cmd.Dir = filepath.Dir(requirements)
	return runLogged(ctx, cmd, log)
}

// CheckSyntax parses playbooks without running them.
func (r *Runner) CheckSyntax(ctx context.Context, playbooks []string, vars map[string]any, log io.Writer) error {
	args, err := r.playbookArgs(Playbook{Vars: vars})
	if err != nil {
		return err
	}
	return runLogged(ctx, r.command("ansible-playbook", slices.Concat(args, []string{"--syntax-check"}, playbooks)...), log)
}

func runLogged(ctx context.Context, cmd *exec.Cmd, log io.Writer) error {
	var stderr process.Tail
	cmd.Stdout, cmd.Stderr = log, io.MultiWriter(log, &stderr)
	err := process.Run(ctx, cmd)
	if code := process.ExitCode(err); code > 0 {
		return &Error{Status: code, Reason: stderr.Lines(errorLines)}
	}
	return err
}
