package cli_test

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

const (
	preflightAttempt = "=== preflight started at 2026-03-01T10:00:00Z\nn1 is sound\n=== preflight: pass \n"
	kubesprayAttempt = "=== kubespray started at 2026-03-01T10:00:05Z\nTASK [etcd]\n=== kubespray: fail etcd is down\nStart it\n"
)

// afterAFailedRun returns the folder of a cluster whose kubespray has failed.
func afterAFailedRun(t *testing.T) string {
	folder := newRoot(t)
	const journal = `{"format": 1, "run": {"step": "apply", "status": "fail", "time": "2026-03-01T10:00:00Z"}, "steps": [
		{"step": "preflight", "status": "pass", "time": "2026-03-01T10:00:00Z", "log": "setup-kubernetes.log"},
		{"step": "kubespray", "status": "fail", "time": "2026-03-01T10:00:05Z", "log": "setup-kubernetes.log", "message": "etcd is down", "fingerprint": "hush-print"}]}`
	write(t, filepath.Join(folder, "journal.json"), journal)
	write(t, filepath.Join(folder, "journal.copy.json"), journal)
	write(t, filepath.Join(folder, "log", "setup-kubernetes.log"), "=== kubespray started at 2026-02-01T10:00:00Z\nolder\n"+preflightAttempt+kubesprayAttempt)
	return folder
}

// publishAdminConf points the cluster at a server of the test's own, which answers every request with an error.
func publishAdminConf(t *testing.T, folder string) string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(server.Close)
	content := `{"apiVersion": "v1", "kind": "Config", "current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
		"clusters": [{"name": "c", "cluster": {"server": "` + server.URL + `", "insecure-skip-tls-verify": true}}], "users": [{"name": "u", "user": {"token": "hush-admin"}}]}`
	write(t, filepath.Join(folder, "artifacts", "admin.conf"), content)
	return content
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestLookingAtAnUnknownClusterMakesNothing(t *testing.T) {
	folder := newRoot(t)
	for _, command := range []string{"status", "logs", "kubeconfig", "support-bundle"} {
		stdout, stderr := kud(t, 2, "kud", command, "--name", "egde")
		require.Empty(t, stdout)
		require.Contains(t, stderr, "holds no cluster named egde")
	}
	require.NoDirExists(t, filepath.Join(folder, "..", "egde"))
}

func TestStatusTellsOfTheLastRunEvenFromADamagedJournal(t *testing.T) {
	folder := afterAFailedRun(t)
	stdout, stderr := kud(t, 0, "kud", "status", "--name", "edge")
	require.Regexp(t, `(?s)Last run: +apply at [^\n]*: fail\nHealth: +not-installed\n.*kubespray +fail [^\n]*etcd is down`, stdout)
	require.Empty(t, stderr)

	require.NoError(t, os.Truncate(filepath.Join(folder, "journal.json"), 40))
	again, stderr := kud(t, 0, "kud", "status", "--name", "edge")
	require.Equal(t, stdout, again)
	require.Contains(t, stderr, "Nothing is lost")
}

func TestStatusOfALockedClusterWhoseAPIFailsIsUnknown(t *testing.T) {
	folder := afterAFailedRun(t)
	publishAdminConf(t, folder)
	lock := flock.New(filepath.Join(folder, "lock"))
	require.NoError(t, lock.Lock())
	defer func() { require.NoError(t, lock.Unlock()) }()

	stdout, _ := kud(t, 0, "kud", "status", "--name", "edge", "-o", "json")
	var status struct {
		Running        bool
		Health, Reason string
		Steps          []struct{ Step, Status string }
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &status))
	require.True(t, status.Running)
	require.Equal(t, "unknown", status.Health)
	require.Contains(t, status.Reason, "the API server at 127.0.0.1:")
	require.Equal(t, []struct{ Step, Status string }{{"preflight", "pass"}, {"kubespray", "fail"}}, status.Steps)
	require.NotContains(t, stdout, "hush")
}

func TestLogsShowTheFailedStepAndNeedNoInventory(t *testing.T) {
	require.NoError(t, os.Remove(filepath.Join(afterAFailedRun(t), "hosts.ini")))
	for argument, want := range map[string]string{"--follow=false": kubesprayAttempt, "--follow": kubesprayAttempt, "preflight": preflightAttempt} {
		stdout, _ := kud(t, 0, "kud", "logs", "--name", "edge", argument)
		require.Equal(t, want, stdout)
	}
	_, stderr := kud(t, 2, "kud", "logs", "--name", "edge", "kubesprey")
	require.Contains(t, stderr, "Did you mean kubespray?")
}

func TestBeforeTheFirstRunThereIsNoLogAndNoKubeconfig(t *testing.T) {
	newRoot(t)
	for _, command := range []string{"logs", "kubeconfig"} {
		_, stderr := kud(t, 2, "kud", command, "--name", "edge")
		require.Contains(t, stderr, "`kud apply`")
	}
}

func TestKubeconfigPrintsAndMergesOnlyOnRequest(t *testing.T) {
	published := publishAdminConf(t, newRoot(t))
	const mine = "apiVersion: v1\nkind: Config\ncurrent-context: mine\n"
	own := write(t, filepath.Join(t.TempDir(), "config"), mine)
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(own, link))
	t.Setenv("KUBECONFIG", link)

	stdout, _ := kud(t, 0, "kud", "kubeconfig", "--name", "edge")
	require.Equal(t, published, stdout)
	require.Equal(t, mine, contentOf(t, own))

	for range 2 {
		stdout, _ = kud(t, 0, "kud", "kubeconfig", "--name", "edge", "--merge")
		require.Contains(t, stdout, "kubectl config use-context kud-edge")
		require.Regexp(t, `(?s)name: kud-edge.*current-context: mine`, contentOf(t, own))
		require.Equal(t, mine, contentOf(t, own+".before-kud"))
	}

	write(t, own, "clusters: [")
	_, stderr := kud(t, 1, "kud", "kubeconfig", "--name", "edge", "--merge")
	require.Contains(t, stderr, "is left as it is")
	require.Equal(t, "clusters: [", contentOf(t, own))
}

func unpack(t *testing.T, path string) map[string]string {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	files := map[string]string{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		files[filepath.Base(header.Name)] = string(content)
	}
}

func TestASupportBundleOfDeadNodesHoldsNoSecret(t *testing.T) {
	folder := afterAFailedRun(t)
	publishAdminConf(t, folder)
	// The bundle does try to log in. This ssh fails without connecting.
	write(t, filepath.Join(folder, "..", "..", "bin", "ssh"), "#!/bin/sh\necho 'ssh: connect to host n1 port 22: No route to host' >&2\nexit 255\n")
	write(t, filepath.Join(folder, "group_vars", "all.yml"), "ansible_become_password: '{{ sudo_word }}'\nsudo_word: hush-sudo\nlicence: hush-unnamed\n")
	write(t, filepath.Join(folder, "credentials", "kubeadm_certificate_key.creds"), "hush-made-up\n")
	t.Setenv("CLOUD_TOKEN", "hush-cloud")
	write(t, filepath.Join(folder, "log", "setup-web.log"), "hush-sudo hush-made-up hush-cloud\n-----BEGIN PRIVATE KEY-----\nhush\n-----END PRIVATE KEY-----\nend\n")
	path := filepath.Join(t.TempDir(), "bundle.tar.gz")

	stdout, _ := kud(t, 0, "kud", "support-bundle", "--name", "edge", path)
	require.Equal(t, path+"\n", stdout)
	files := unpack(t, path)
	require.Equal(t, "*** *** ***\n***\nend\n", files["setup-web.log"])
	require.Contains(t, files["check.json"], "No route to host")
	require.Contains(t, files["inventory.json"], "licence")
	require.Contains(t, files["status.json"], "etcd is down")
	for name, content := range files {
		require.NotContains(t, content, "hush", name)
	}

	_, stderr := kud(t, 2, "kud", "support-bundle", "--name", "edge", path)
	require.Contains(t, stderr, "Give the path of a new file.")
	require.Equal(t, files, unpack(t, path))
}
