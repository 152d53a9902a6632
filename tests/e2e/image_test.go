//go:build lab

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/stretchr/testify/require"
)

// ansibleOf returns the packages of the Ansible that this machine has for a kubespray.
func (s *site) ansibleOf(t *testing.T, kubespray string) string {
	requirements, err := os.ReadFile(filepath.Join(kubespray, "requirements.txt"))
	require.NoError(t, err)
	packages, err := filepath.Glob(filepath.Join(s.cache, "ansible", fmt.Sprintf("%.6x", sha256.Sum256(requirements)), "lib", "*", "site-packages"))
	require.NoError(t, err)
	require.Len(t, packages, 1)
	return packages[0]
}

// shell runs a script on this machine, with $1 and so on.
func shell(t *testing.T, script string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, out)
	return strings.TrimSpace(string(out))
}

// fillToolchain stands in for git and pip, which the lab's root file system lacks.
// Its arguments are that root, a kubespray, Ansible's packages, and kud's cache.
const fillToolchain = `
	environment=/opt/kud/toolchain/ansible/$(sha256sum "$2/requirements.txt" | cut -c 1-12)
	for user in kud guarded; do chroot "$1" userdel --remove $user; done
	chroot "$1" python3 -m venv --without-pip $environment
	cp -r "$3/." "$1$environment"/lib/*/site-packages
	chroot "$1" sh -c "python3 -m compileall -q $environment/lib/*/site-packages/ansible $environment/lib/*/site-packages/jinja2"
	for tool in playbook inventory galaxy; do
		printf '#!%s/bin/python\nfrom ansible.cli.%s import main\nmain()\n' $environment $tool >"$1$environment/bin/ansible-$tool"
		chmod 755 "$1$environment/bin/ansible-$tool"
	done
	touch "$1$environment.done"
	cp -r "$4/mitogen" "$1/opt/kud/toolchain"
	cp -r "$2/." "$1/opt/kubespray"
	chmod -R a+rX "$1/opt"`

// pushKudImage follows the Dockerfile's last stage with chroot. The nodes' root file system takes the place
// of the base image and of what apt-get adds to it, and bin/kud that of the first stage.
func (s *site) pushKudImage(t *testing.T, kubespray string) string {
	root := t.TempDir()
	require.NoError(t, s.CopyRoot(t.Context(), root))
	shell(t, fillToolchain, root, kubespray, s.ansibleOf(t, kubespray), s.cache)

	dockerfile, err := os.ReadFile(repoPath(t, "Dockerfile"))
	require.NoError(t, err)
	stages := strings.Split(strings.ReplaceAll(string(dockerfile), "\\\n", ""), "\nFROM ")
	config := v1.Config{WorkingDir: "/", Env: []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin", "KUBESPRAY_DIR=/opt/kubespray"}}
	inRoot := func(path string) string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(config.WorkingDir, path)
		}
		return filepath.Join(root, path)
	}
	for _, line := range strings.Split(stages[len(stages)-1], "\n")[1:] {
		switch instruction, rest, _ := strings.Cut(line, " "); instruction {
		case "", "#":
		case "ARG":
			require.NotContains(t, rest, "=", "defaults are not followed here")
		case "ENV":
			config.Env = append(config.Env, os.Expand(rest, func(string) string { return "" }))
		case "WORKDIR":
			config.WorkingDir = rest
			require.NoError(t, os.MkdirAll(inRoot(rest), 0o755))
		case "COPY":
			from, to, _ := strings.Cut(strings.Replace(rest, "--from=build /kud", "bin/kud", 1), " ")
			shell(t, `cp "$1" "$2"`, repoPath(t, from), inRoot(to))
		case "RUN":
			if !strings.HasPrefix(rest, "apt-get ") {
				shell(t, `exec unshare --net env -i "$@"`, slices.Concat(config.Env, []string{"chroot", root, "env", "-C", config.WorkingDir, "sh", "-c", rest})...)
			}
		case "ENTRYPOINT":
			require.NoError(t, json.Unmarshal([]byte(rest), &config.Entrypoint))
		case "CMD":
			require.NoError(t, json.Unmarshal([]byte(rest), &config.Cmd))
		default:
			require.Fail(t, "this instruction is not followed here", line)
		}
	}
	image, err := s.PushRoot(t.Context(), "kud:lab", root, config)
	require.NoError(t, err)
	return image
}
