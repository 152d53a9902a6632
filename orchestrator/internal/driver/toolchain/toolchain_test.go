package toolchain

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubespray"
)

// repository makes a git repository with one tagged commit.
func repository(t *testing.T) (string, kubespray.Release) {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `git init -q; touch cluster.yml; git add .
		git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm first; git tag v1; git rev-parse HEAD`)
	cmd.Dir = dir
	commit, err := cmd.Output()
	require.NoError(t, err)
	return dir, kubespray.Release{Tag: "v1", Commit: strings.TrimSpace(string(commit))}
}

func TestFetchHappensOnceForConcurrentRuns(t *testing.T) {
	repo, release := repository(t)
	cfg := config.Toolchain{CacheDir: t.TempDir(), KubesprayRepo: repo}
	// What a crash left.
	require.NoError(t, os.MkdirAll(filepath.Join(cfg.CacheDir, "kubespray", "v1", "half"), 0o755))

	var fetches atomic.Int32
	var runs sync.WaitGroup
	errs := make([]error, 4)
	for i := range errs {
		runs.Go(func() { _, errs[i] = fetch(t.Context(), cfg, release, func(string) { fetches.Add(1) }) })
	}
	runs.Wait()

	require.NoError(t, errors.Join(errs...))
	require.EqualValues(t, 1, fetches.Load())
	require.FileExists(t, filepath.Join(cfg.CacheDir, "kubespray", "v1", "cluster.yml"))
	require.NoDirExists(t, filepath.Join(cfg.CacheDir, "kubespray", "v1", "half"))
}

func TestFetchRefusesAMovedTag(t *testing.T) {
	repo, release := repository(t)
	release.Commit = strings.Repeat("0", 40)
	dir, err := fetch(t.Context(), config.Toolchain{CacheDir: t.TempDir(), KubesprayRepo: repo}, release, func(string) {})
	require.ErrorContains(t, err, "but that release is "+release.Commit)
	require.NoDirExists(t, dir)
}

func TestFetchSaysWhatToSetWithoutTheRepository(t *testing.T) {
	_, err := fetch(t.Context(), config.Toolchain{CacheDir: t.TempDir(), KubesprayRepo: t.TempDir()}, kubespray.Releases[0], func(string) {})
	require.ErrorContains(t, err, "KUBESPRAY_REPO to a git mirror, or KUBESPRAY_DIR")
}

func TestNoSuitablePythonSaysWhatToInstall(t *testing.T) {
	_, err := findPython(t.Context(), "", kubespray.Release{Tag: "v9", Commit: "known", Pythons: []string{"9.9"}})
	require.ErrorContains(t, err, "needs Python 9.9 with its venv module, but python3 is 3.")
	require.ErrorContains(t, err, "KUD_PYTHON")
}
