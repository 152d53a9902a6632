// Package cli_test runs kud's command lines with the real Ansible. Every case
// ends before a connection is made: the addresses are not ours.
package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator"
)

// tripwire stands first on PATH as ssh, so that a faulty kud cannot connect either.
const tripwire = "#!/bin/sh\ntouch \"$KUD_ROOT/../connected\"\nexit 255\n"

// checkout is the real kubespray, if the tests were given one.
var checkout = os.Getenv("KUBESPRAY_DIR")

// asKud has the test binary be kud, for the tests that need processes.
const asKud = "RUN_AS_KUD"

func TestMain(m *testing.M) {
	if os.Getenv(asKud) != "" {
		os.Exit(orchestrator.Run(context.Background(), os.Args, os.Stdout, os.Stderr))
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name != "KUD_CACHE_DIR" && name != "KUD_PYTHON" && (strings.HasPrefix(name, "KU") || strings.Contains(name, "KATA") || name == "CONTAINER_RUNTIME") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("KUBESPRAY_DIR", "../standin/kubespray")
	if orchestrator.Run(context.Background(), []string{"kud", "--install_pkg"}, io.Discard, os.Stderr) != 0 {
		os.Exit(1)
	}
	os.Exit(m.Run())
}

const oneHost = "[kube-master]\nn1 ansible_host=192.0.2.1\n[etcd]\nn1\n[kube-node]\nn1\n"

// makeRoot makes a KUD_ROOT that holds the cluster "edge". It returns that folder, and the environment in which kud finds it.
func makeRoot(t *testing.T) (folder string, env []string) {
	base := t.TempDir()
	require.NoError(t, os.Chmod(write(t, filepath.Join(base, "bin", "ssh"), tripwire), 0o700))
	t.Cleanup(func() { require.NoFileExists(t, filepath.Join(base, "connected")) })
	return filepath.Dir(write(t, filepath.Join(base, "root", "edge", "hosts.ini"), oneHost)), []string{
		"KUD_ROOT=" + filepath.Join(base, "root"), "CSAR_DIR=" + filepath.Join(base, "csar"),
		"PATH=" + filepath.Join(base, "bin") + ":" + os.Getenv("PATH"),
	}
}

// newRoot is makeRoot for a test that runs kud in its own process, and so cannot run beside another.
func newRoot(t *testing.T) string {
	folder, env := makeRoot(t)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return folder
}

func write(t *testing.T, path, content string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func kud(t *testing.T, code int, argv ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	require.Equal(t, code, orchestrator.Run(t.Context(), argv, &out, &errs), "%q\n%s%s", argv, &out, &errs)
	return out.String(), errs.String()
}

// process runs kud as a program with an environment of its own, so that tests can run side by side.
type process struct {
	dir string
	env []string
}

func (p process) kud(t *testing.T, code int, argv ...string) (stdout, stderr string) {
	t.Helper()
	program, err := os.Executable()
	require.NoError(t, err)
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Args, cmd.Dir, cmd.Env = argv, p.dir, append([]string{asKud + "=1"}, p.env...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err = cmd.Run()
	require.Equal(t, code, cmd.ProcessState.ExitCode(), "%q: %v\n%s%s", argv, err, &out, &errs)
	return out.String(), errs.String()
}

type host struct {
	Name, Address string
	Roles         []string
}

type plan struct {
	Hosts []host
	Steps []struct {
		Name, Decision string
		Vars           map[string]any
	}
	Findings  []struct{ Check, Severity, Message, Hint string }
	Unchecked string
}

func planOf(t *testing.T, code int, args ...string) plan {
	t.Helper()
	stdout, _ := kud(t, code, append([]string{"kud", "plan", "-o", "json"}, args...)...)
	return decodePlan(t, stdout)
}

func decodePlan(t *testing.T, stdout string) (p plan) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(stdout), &p))
	require.NotNil(t, p.Hosts)
	require.NotNil(t, p.Steps)
	require.NotNil(t, p.Findings)
	return p
}

func (p plan) stepNames() string {
	var names []string
	for _, step := range p.Steps {
		names = append(names, step.Name)
	}
	return strings.Join(names, " ")
}

func (p plan) said() string { return fmt.Sprint(p.Findings) }
