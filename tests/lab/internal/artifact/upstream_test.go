package artifact

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kud/tests/standin"
)

func serveFiles(t *testing.T, files map[string]string) sites {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, ok := files[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, content)
	}))
	t.Cleanup(server.Close)
	return sites{kubernetes: server.URL, github: server.URL}
}

func serveRegistry(t *testing.T) Registry {
	t.Helper()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return Registry{strings.TrimPrefix(server.URL, "http://"), server.Client().Transport}
}

func (r Registry) tag(t *testing.T, image string) name.Tag {
	t.Helper()
	tag, err := name.NewTag(r.Address + "/" + image)
	require.NoError(t, err)
	return tag
}

const release = "/release/v1.34.3/bin/linux/amd64/"

func TestUpstreamVerifiesFiles(t *testing.T) {
	sum := fmt.Sprintf("%x\n", sha256.Sum256([]byte("binary")))
	source := upstream{serveFiles(t, map[string]string{
		release + "kubeadm": "binary", release + "kubeadm.sha256": sum,
		release + "kubelet": "truncated", release + "kubelet.sha256": sum,
		"/opencontainers/runc/releases/download/v" + RuncVersion + "/runc.amd64": "not the pinned one",
	}), "1.34.3"}
	out := filepath.Join(t.TempDir(), "out")

	require.NoError(t, source.file(t.Context(), "kubeadm", out))
	content, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.Equal(t, "binary", string(content))

	assert.ErrorContains(t, source.file(t.Context(), "kubelet", out), "has SHA-256")
	assert.ErrorContains(t, source.file(t.Context(), "runc", out), "has SHA-256")
	assert.ErrorContains(t, source.file(t.Context(), "kubectl", out), "404 Not Found; without access to it, set LAB_SOURCE=packages")
}

func TestProbeDecidesOnlyWithoutAChoice(t *testing.T) {
	online, offline := serveFiles(t, map[string]string{release + "kubeadm.sha256": "0"}), serveFiles(t, nil)
	p := preparer{cache: cache{log: io.Discard}, kubeVersion: "1.34.3"}

	assert.IsType(t, upstream{}, p.pickSource(t.Context(), "", online))
	assert.IsType(t, packages{}, p.pickSource(t.Context(), "", offline))
	assert.IsType(t, packages{}, p.pickSource(t.Context(), "packages", online))
	assert.IsType(t, upstream{}, p.pickSource(t.Context(), "upstream", offline))
}

func TestUpstreamImageReachesTheLabsRegistryUnchanged(t *testing.T) {
	official, labs, dir := serveRegistry(t), serveRegistry(t), t.TempDir()
	original, err := random.Image(1024, 2)
	require.NoError(t, err)
	require.NoError(t, remote.Write(official.tag(t, "pause:1"), original))
	want, err := original.Digest()
	require.NoError(t, err)

	pulled, err := upstream{sites: sites{images: official.Address}}.image(t.Context(), "pause", "1")
	require.NoError(t, err)
	require.NoError(t, saveImage(dir, pulled))
	require.NoError(t, labs.PushImages(t.Context(), []Image{{[]string{"pause:1", "pause:alias"}, dir}}))

	for _, image := range []string{"pause:1", "pause:alias"} {
		served, err := remote.Head(labs.tag(t, image))
		require.NoError(t, err)
		assert.Equal(t, want, served.Digest)
	}
}

func TestPushChartMakesAHelmArtifact(t *testing.T) {
	labs := serveRegistry(t)
	chart, err := standin.KataChart()
	require.NoError(t, err)

	version, err := labs.PushChart(t.Context(), chart)
	require.NoError(t, err)

	pushed, err := remote.Image(labs.tag(t, "charts/kata-deploy:"+version))
	require.NoError(t, err)
	manifest, err := pushed.Manifest()
	require.NoError(t, err)
	assert.EqualValues(t, "application/vnd.cncf.helm.config.v1+json", manifest.Config.MediaType)
	layer, err := pushed.LayerByDigest(manifest.Layers[0].Digest)
	require.NoError(t, err)
	content, err := layer.Uncompressed()
	require.NoError(t, err)
	first, err := tar.NewReader(content).Next()
	require.NoError(t, err)
	assert.Equal(t, "kata-deploy/Chart.yaml", first.Name)
}
