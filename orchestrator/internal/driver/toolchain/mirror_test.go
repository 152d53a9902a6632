package toolchain

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubespray"
)

func fetchArchive(t *testing.T, archive []byte) (config.Toolchain, string, error) {
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{KubesprayPath(kubespray.Releases[0]): {Data: archive}}))
	defer server.Close()
	cfg := config.Toolchain{CacheDir: t.TempDir(), Mirror: config.Mirror{Files: server.URL}}
	dir, err := fetch(t.Context(), cfg, kubespray.Releases[0], func(string) {})
	return cfg, dir, err
}

func TestKubesprayTravelsWithoutItsInventories(t *testing.T) {
	checkout := t.TempDir()
	require.NoError(t, os.CopyFS(checkout, fstest.MapFS{
		"cluster.yml": {}, "remove-node.yml": {}, "secrets.yml": {}, "plugins/kube.py": {Data: []byte("module")}, "library/other": {}, "inventory/mine/credentials/key": {},
	}))
	require.NoError(t, os.Symlink("../plugins/kube.py", filepath.Join(checkout, "library", "kube.py")))
	var archive bytes.Buffer
	require.NoError(t, Toolchain{Kubespray: checkout}.PackKubespray(&archive))

	cfg, dir, err := fetchArchive(t, archive.Bytes())
	require.NoError(t, err)
	content, err := os.ReadFile(filepath.Join(dir, "library", "kube.py"))
	require.NoError(t, err)
	require.Equal(t, "module", string(content))
	require.NoDirExists(t, filepath.Join(dir, "inventory"))
	require.NoFileExists(t, filepath.Join(dir, "secrets.yml"))
	require.FileExists(t, filepath.Join(dir, "remove-node.yml"))
	require.NotEqual(t, dir, KubesprayDir(config.Toolchain{CacheDir: cfg.CacheDir}, kubespray.Releases[0]))

	_, dir, err = fetchArchive(t, archive.Bytes()[:archive.Len()-4])
	require.ErrorContains(t, err, "unexpected EOF")
	require.NoDirExists(t, dir)
}

func TestAnArchiveThatLeavesItsFolderIsRefused(t *testing.T) {
	for _, header := range []tar.Header{{Name: "../outside"}, {Name: "roles", Typeflag: tar.TypeSymlink, Linkname: ".."}} {
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		writer := tar.NewWriter(zipped)
		require.NoError(t, errors.Join(writer.WriteHeader(&header), writer.Close(), zipped.Close()))
		_, dir, err := fetchArchive(t, archive.Bytes())
		require.ErrorContains(t, err, "is no plain file inside")
		require.NoFileExists(t, filepath.Join(dir, "..", "outside"))
	}
}
