package bundle

import (
	"context"
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

func ignore(string) {}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func newRegistry() http.HandlerFunc {
	return registry.New(registry.Logger(log.New(io.Discard, "", 0))).ServeHTTP
}

func reference(t *testing.T, text string) name.Reference {
	ref, err := name.ParseReference(text)
	require.NoError(t, err)
	return ref
}

// publish starts a registry whose team/app:1 is for amd64 and arm64.
func publish(t *testing.T) (repository string, digest v1.Hash) {
	index := v1.ImageIndex(empty.Index)
	for _, architecture := range []string{"amd64", "arm64"} {
		image, err := random.Image(100, 2)
		require.NoError(t, err)
		image, err = mutate.ConfigFile(image, withPlatform(t, image, architecture))
		require.NoError(t, err)
		index = mutate.AppendManifests(index,
			mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}})
	}
	repository = listen(t, newRegistry()) + "/team/app"
	require.NoError(t, remote.WriteIndex(reference(t, repository+":1"), index))
	digest, err := index.Digest()
	require.NoError(t, err)
	return repository, digest
}

func withPlatform(t *testing.T, image v1.Image, architecture string) *v1.ConfigFile {
	file, err := image.ConfigFile()
	require.NoError(t, err)
	file.OS, file.Architecture = "linux", architecture
	return file
}

func create(t *testing.T, dir string, fill func(*Writer)) {
	w, err := Create(dir, ignore)
	require.NoError(t, err)
	defer w.Close()
	fill(w)
	require.NoError(t, w.Finish(List{Architectures: []string{"arm64"}}))
}

func open(t *testing.T, dir string) *Bundle {
	b, err := Open(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(b.Close)
	return b
}

func TestAStoredBundleOpens(t *testing.T) {
	b := open(t, "testdata/format-1")
	require.Equal(t, "team/app:1", b.Images[0].String())
	require.Equal(t, []string{"curl"}, b.Packages["debian 13"])
	require.Contains(t, b.files, "files/example.com/tool")
}

func TestDamageIsRefused(t *testing.T) {
	const tool = "files/example.com/tool"
	// relist changes the list as one would who also corrects its checksum.
	relist := func(change func(*List)) func() error {
		return func() error {
			list := open(t, ".").List
			change(&list)
			content, _ := json.Marshal(list)
			require.NoError(t, os.WriteFile(listName, content, 0o644))
			return os.WriteFile(sealName, []byte(seal(content)), 0o644)
		}
	}
	withPath := func(path string) func() error {
		return relist(func(l *List) { l.Files[len(l.Files)-1].Path = path })
	}
	for want, damage := range map[string]func() error{
		"its checksum is not the listed one": func() error { return os.WriteFile(tool, []byte("a fool\n"), 0o644) },
		"it has 2 bytes, and should have 7":  func() error { return os.Truncate(tool, 2) },
		`tool" is missing`:                   func() error { return os.Remove(tool) },
		"bundle.json is damaged":             func() error { return os.Truncate(listName, 100) },
		"it is unfinished":                   func() error { return os.Remove(sealName) },
		"this is no bundle":                  func() error { return os.Remove(listName) },
		"larger than 16 MiB":                 func() error { return os.Truncate(listName, 1<<30) },
		"needs a later kud":                  relist(func(l *List) { l.Format = 2 }),
		"is not in the list":                 relist(func(l *List) { l.Files = l.Files[1:] }),
		"no name inside a registry":          relist(func(l *List) { l.Images[0].Repository = "../other" }),
		`"../tool" leaves`:                   withPath("../tool"),
		`"files/../../tool" leaves`:          withPath("files/../../tool"),
		`"/tool" leaves`:                     withPath("/tool"),
		"is a link":                          func() error { _ = os.Remove(tool); return os.Symlink("../../../tool", tool) },
		"no plain file":                      func() error { _ = os.Remove(tool); return syscall.Mkfifo(tool, 0o600) },
		"path escapes": func() error {
			_ = os.RemoveAll(filepath.Dir(tool))
			return os.Symlink("../..",
				filepath.Dir(tool))
		},
	} {
		t.Run(want, func(t *testing.T) {
			outside := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(outside, "tool"), []byte("a tool\n"), 0o644))
			require.NoError(t, os.CopyFS(filepath.Join(outside, "bundle"), os.DirFS("testdata/format-1")))
			t.Chdir(filepath.Join(outside, "bundle"))
			require.NoError(t, damage())
			_, err := Open(t.Context(), ".")
			require.ErrorContains(t, err, want)
			require.IsType(t, finding.Refusal{}, err)
		})
	}
}

func TestALaterRunFetchesOnlyWhatIsMissingAndDropsTheRest(t *testing.T) {
	var requests atomic.Int32
	site := listen(t, func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); _, _ = io.WriteString(w, "a file") })
	dir := t.TempDir()
	fetch := func(names ...string) {
		create(t, dir, func(w *Writer) {
			for _, name := range names {
				require.NoError(t, w.Download(t.Context(),
					Download{URL: "http://" + site + "/" + name, Checksum: fmt.Sprintf("sha512:%x", sha512.Sum512([]byte("a file")))}))
			}
		})
	}
	fetch("kept", "damaged", "dropped")
	folder := filepath.Join(dir, "files", strings.Replace(site, ":", "_", 1))
	require.NoError(t, os.Truncate(filepath.Join(folder, "damaged"), 1))
	fetch("kept", "damaged")
	require.EqualValues(t, 4, requests.Load())
	require.NoFileExists(t, filepath.Join(folder, "dropped"))
	require.Len(t, open(t, dir).Files, 2)
}

func TestARunThatDoesNotFinishLeavesTheEarlierBundle(t *testing.T) {
	dir := t.TempDir()
	create(t, dir, func(w *Writer) { require.NoError(t, w.Put(t.Context(), "first", []byte("a file"))) })
	before := open(t, dir).SHA256
	w, err := Create(dir, ignore)
	require.NoError(t, err)
	require.NoError(t, w.Put(t.Context(), "second", []byte("another")))
	w.Close()
	require.Equal(t, before, open(t, dir).SHA256)
}

func TestCreateRefuses(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "notes"), nil, 0o600))
	_, err := Create(dir, ignore)
	require.ErrorContains(t, err, "it holds other files")
	require.NoFileExists(t, filepath.Join(dir, listName))

	first, _ := publish(t)
	second, _ := publish(t)
	dir = t.TempDir()
	create(t, dir, func(w *Writer) {
		_, err := Create(dir, ignore)
		require.ErrorContains(t, err, "another kud")
		require.ErrorContains(t, w.Keep(t.Context(), "https://example.com/%2e%2e/%2e%2e/x", nil), "leaves the bundle")
		require.NoError(t, w.Keep(t.Context(), "https://example.com/x?a", []byte("a")))
		require.ErrorContains(t, w.Keep(t.Context(), "https://example.com/x?b", []byte("b")), "needs the same place")
		_, err = w.AddImage(t.Context(), first+":1", []string{"ppc64le"}, Access{})
		require.ErrorContains(t, err, "it is for amd64, arm64, and not for ppc64le")
		lacking, err := w.AddImage(t.Context(), first+":1", []string{"amd64", "ppc64le"}, Access{})
		require.NoError(t, err)
		require.Equal(t, []string{"ppc64le"}, lacking)
		_, err = w.AddImage(t.Context(), second+":1", []string{"amd64"}, Access{})
		require.ErrorContains(t, err, "a mirror can hold only one")
	})
}

func TestServedAndPushedImagesAreWhole(t *testing.T) {
	repository, digest := publish(t)
	dir := t.TempDir()
	create(t, dir, func(w *Writer) {
		for _, suffix := range []string{":1", "@" + digest.String()} {
			_, err := w.AddImage(t.Context(), repository+suffix, []string{"arm64"}, Access{})
			require.NoError(t, err)
		}
	})
	b := open(t, dir)
	images := newRegistry()
	pushed := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+password != "mehush" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			images(w, r)
		}
	})
	logins := filepath.Join(t.TempDir(), "config.json")
	require.NoError(t, os.WriteFile(logins, fmt.Appendf(nil, `{"auths": {%q: {"auth": "bWU6aHVzaA=="}}}`, pushed), 0o600))
	mirror := config.Mirror{Registry: "http://" + pushed + "/site/"}
	require.ErrorContains(t, b.PushImages(t.Context(), mirror, Access{Username: "other"}, ignore), "401")
	require.NoError(t, b.PushImages(t.Context(), mirror, Access{Username: "me", Password: "hush"}, ignore))

	for _, prefix := range []string{serve(t, b), mirror.Prefix()} {
		for suffix, platforms := range map[string]int{":1": 1, "@" + digest.String(): 2} {
			index, err := remote.Index(reference(t, prefix+"/team/app"+suffix), remote.WithAuthFromKeychain(Access{LoginFile: logins}))
			require.NoError(t, err)
			require.NoError(t, validate.Index(index))
			manifest, err := index.IndexManifest()
			require.NoError(t, err)
			require.Len(t, manifest.Manifests, platforms)
			require.Equal(t, "arm64", manifest.Manifests[platforms-1].Platform.Architecture)
		}
	}
}

func serve(t *testing.T, b *Bundle) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- b.Serve(ctx, listener, ignore) }()
	t.Cleanup(func() { stop(); require.NoError(t, <-ended) })
	return listener.Addr().String()
}

func TestOnlyListedFilesAreServed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "bundle")
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/format-1")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "files", "stray"), nil, 0o644))
	address := serve(t, open(t, dir))
	for line, status := range map[string]int{
		"GET /example.com/tool": 200, "HEAD /v2/team/app/manifests/1": 200, "GET /v2/team/app/tags/list": 200,
		"GET /stray": 404, "GET /../bundle.json": 404, "GET /v2/team/app/manifests/2": 404, "GET /v2/other/manifests/1": 404,
		"PUT /v2/team/app/manifests/1": 405,
	} {
		method, path, _ := strings.Cut(line, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+address+path, nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, status, response.StatusCode, line)
	}
}

func TestFilesArePushed(t *testing.T) {
	b, www := open(t, "testdata/format-1"), t.TempDir()
	require.NoError(t, b.CopyFiles(t.Context(), www, ignore))
	content, err := os.ReadFile(filepath.Join(www, "example.com", "tool"))
	require.NoError(t, err)
	require.Equal(t, "a tool\n", string(content))

	got := make(chan string, 1)
	mirror := config.Mirror{Files: "http://" + listen(t, func(w http.ResponseWriter, r *http.Request) {
		if user, _, _ := r.BasicAuth(); user == "me" {
			body, _ := io.ReadAll(r.Body)
			got <- r.Method + " " + r.URL.Path + " " + string(body)
		} else if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}) + "/raw"}
	require.ErrorContains(t, b.UploadFiles(t.Context(), mirror, Access{}, ignore), "302")
	require.NoError(t, b.UploadFiles(t.Context(), mirror, Access{Username: "me"}, ignore))
	require.Equal(t, "PUT /raw/example.com/tool a tool\n", <-got)
}
