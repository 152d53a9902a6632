//go:build lab

package e2e

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

func repoPath(t *testing.T, path string) string {
	abs, err := filepath.Abs(filepath.Join("..", "..", path))
	require.NoError(t, err)
	return abs
}

// site is a running lab, and the kubespray to use on it.
type site struct {
	*lab.Lab
	kubespray string
	cache     string
	// first is the node that kubectl runs on, once node1 is lost.
	first string
}

func standIn(t *testing.T) string { return repoPath(t, "tests/standin/kubespray") }

func cacheDir(t *testing.T) string {
	if dir := os.Getenv("KUD_CACHE_DIR"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	require.NoError(t, err)
	return filepath.Join(dir, "kud")
}

// installToolchain runs outside the lab, which has no way out.
func installToolchain(t *testing.T, kubespray string) ([]byte, error) {
	cmd := exec.Command(repoPath(t, "bin/kud"), "--install_pkg")
	cmd.Env = append(os.Environ(), "KUBESPRAY_DIR="+kubespray, "KUD_CACHE_DIR="+cacheDir(t))
	return cmd.CombinedOutput()
}

// realKubespray returns KUBESPRAY_DIR, or the release that kud fetches. It skips only where there is none to fetch.
func realKubespray(t *testing.T) string {
	if dir := os.Getenv("KUBESPRAY_DIR"); dir != "" {
		return dir
	}
	out, err := installToolchain(t, "")
	if err != nil && bytes.Contains(out, []byte("cannot fetch kubespray")) && !kubesprayIsReachable(t) {
		t.Skipf("this needs the real kubespray: %s", out)
	}
	require.NoError(t, err, "kud --install_pkg: %s", out)
	fetched, err := filepath.Glob(filepath.Join(cacheDir(t), "kubespray", "v*.done"))
	require.NoError(t, err)
	require.NotEmpty(t, fetched, "kud --install_pkg fetched no kubespray: %s", out)
	return strings.TrimSuffix(slices.Max(fetched), ".done")
}

// kubesprayIsReachable asks git itself, since a kud whose fetch is broken would blame the network too.
func kubesprayIsReachable(t *testing.T) bool {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	repo := cmp.Or(os.Getenv("KUBESPRAY_REPO"), "https://github.com/kubernetes-sigs/kubespray.git")
	cmd := exec.CommandContext(ctx, "git", "ls-remote", "--", repo, "HEAD")
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	return cmd.Run() == nil
}

// boot brings up fresh nodes. LAB_KEEP=1 leaves them up afterwards, for a look.
func boot(t *testing.T, kubespray string, options lab.Options) *site {
	out, err := installToolchain(t, kubespray)
	require.NoError(t, err, "%s", out)
	options.Minimal = options.Minimal || kubespray == standIn(t)
	options.Log, options.KubeVersion = t.Output(), cmp.Or(options.KubeVersion, os.Getenv("LAB_KUBE_VERSION"))
	t.Cleanup(func() {
		if os.Getenv("LAB_KEEP") == "" {
			require.NoError(t, lab.Down(context.Background()))
		}
	})
	running, err := lab.Up(t.Context(), options)
	require.NoError(t, err)
	return &site{Lab: running, kubespray: kubespray, cache: cacheDir(t)}
}

// on runs a shell command as root on a node.
func (s *site) on(t *testing.T, node, script string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := s.NodeCommand(context.Background(), node, "sh", "-ec", script)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s on %s: %s%s", script, node, out, &stderr)
	return strings.TrimSpace(string(out))
}

// kubectl asks on a node, so that no answer depends on what kud published.
func (s *site) kubectl(t *testing.T, args string) string {
	t.Helper()
	return s.on(t, cmp.Or(s.first, "node1"), "export KUBECONFIG=/etc/kubernetes/admin.conf; kubectl "+args)
}

// classOfNewPod returns the RuntimeClass that a pod made with these kubectl flags gets.
func (s *site) classOfNewPod(t *testing.T, flags string) string {
	t.Helper()
	return s.kubectl(t, "run probe --image none --dry-run=server -o 'jsonpath={.spec.runtimeClassName}' "+flags)
}

const webhookObjects = "mutatingadmissionpolicies,mutatingadmissionpolicybindings"

func (s *site) requireNoWebhook(t *testing.T) {
	t.Helper()
	require.Empty(t, s.kubectl(t, "get "+webhookObjects+" -o name"))
	require.Empty(t, s.classOfNewPod(t, ""))
}

func (s *site) removeWebhook(t *testing.T) {
	s.kubectl(t, "delete "+webhookObjects+" --all")
	eventually(t, "the webhook to go", func() bool { return s.classOfNewPod(t, "") == "" })
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// job is a user's machine: a home folder, addons, and a KUD_ROOT with the lab's
// inventory as the cluster "lab", and no state.
type job struct {
	*site
	t                  *testing.T
	home, root, addons string
	temp               string
	env                []string
	// wrapper is a command that kud is started through.
	wrapper []string
	// binary, when set, is another kud than today's.
	binary string
}

func (s *site) newJob(t *testing.T, env ...string) *job {
	// The space is on purpose. t.TempDir's names are too long for a socket.
	base, err := os.MkdirTemp("", "kud e2e ")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(base)) })
	j := s.jobIn(t, base, env)
	j.furnish()
	return j
}

func (s *site) jobIn(t *testing.T, base string, env []string) *job {
	return &job{site: s, t: t, home: base + "/home", root: base + "/root", addons: base + "/addons", temp: base + "/tmp", env: env}
}

func (j *job) furnish() {
	require.NoError(j.t, errors.Join(os.MkdirAll(j.home, 0o700), os.Mkdir(j.temp, 0o700), os.CopyFS(j.path(), os.DirFS(j.InventoryDir())),
		os.CopyFS(j.addons, os.DirFS("testdata/addons")), os.CopyFS(j.addons, os.DirFS(repoPath(j.t, "tests/demo/addons")))))
}

// reuse returns the lab that a run with LAB_KEEP=1 left, or nil without LAB_REUSE=1.
func reuse(t *testing.T, kubespray string) *site {
	if os.Getenv("LAB_REUSE") == "" {
		return nil
	}
	running, err := lab.Open()
	require.NoError(t, err)
	return &site{Lab: running, kubespray: kubespray, cache: cacheDir(t)}
}

// newStory keeps the job's files with the lab's, so that LAB_REUSE=1 can go on from a later chapter.
func newStory(t *testing.T, options lab.Options, env ...string) *job {
	if s := reuse(t, realKubespray(t)); s != nil {
		return s.story(t, env)
	}
	return newStoryOn(t, boot(t, realKubespray(t), options), env...)
}

func newStoryOn(t *testing.T, fresh *site, env ...string) *job {
	j := fresh.story(t, env)
	j.furnish()
	return j
}

func (s *site) story(t *testing.T, env []string) *job {
	return s.jobIn(t, filepath.Join(filepath.Dir(s.InventoryDir()), "a story"), env)
}

// path is a path in the cluster's folder.
func (j *job) path(elem ...string) string {
	return filepath.Join(j.root, "lab", filepath.Join(elem...))
}

func (j *job) write(path, content string) string {
	require.NoError(j.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(j.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (j *job) read(path string) string {
	j.t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(j.t, err)
	return string(content)
}

// run is one kud process.
type run struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func (j *job) command(args ...string) *run {
	argv := slices.Concat(j.wrapper, []string{cmp.Or(j.binary, repoPath(j.t, "bin/kud"))}, args)
	r := &run{Cmd: j.Command(j.t.Context(), argv[0], argv[1:]...), t: j.t}
	r.Env = slices.Concat(r.Env, []string{
		"HOME=" + j.home, "TMPDIR=" + j.temp, "KUD_ROOT=" + j.root, "KUD_ADDONS_DIR=" + j.addons, "CSAR_DIR=" + filepath.Join(j.home, "csar"),
		"KUBESPRAY_DIR=" + j.kubespray, "KUD_CACHE_DIR=" + j.cache, "KUD_YES=true", "http_proxy=", "https_proxy=",
	}, j.env)
	r.Stdout, r.Stderr = &r.stdout, &r.stderr
	if j.kubespray != standIn(j.t) {
		r.Stdout = io.MultiWriter(&r.stdout, j.t.Output()) // it takes minutes
	}
	return r
}

// kud runs kud to its end, and requires an exit code.
func (j *job) kud(code int, args ...string) *run {
	j.t.Helper()
	r := j.command(args...)
	require.NoError(j.t, r.Start())
	return r.requireExit(code)
}

func (r *run) requireExit(code int) *run {
	r.t.Helper()
	_ = r.Wait()
	require.Equal(r.t, code, r.ProcessState.ExitCode(), "%s\n%s", &r.stdout, &r.stderr)
	return r
}

// requireLines requires whole lines on stdout, in this order.
func (r *run) requireLines(wanted ...string) *run {
	r.t.Helper()
	lines := strings.Split(r.stdout.String(), "\n")
	for _, line := range wanted {
		at := slices.Index(lines, line)
		require.GreaterOrEqual(r.t, at, 0, "missing, or out of order: %q\n%s", line, &r.stdout)
		lines = lines[at+1:]
	}
	return r
}

func (r *run) requireSaid(parts ...string) *run {
	r.t.Helper()
	for _, part := range parts {
		require.Contains(r.t, r.stdout.String()+r.stderr.String(), part)
	}
	return r
}
