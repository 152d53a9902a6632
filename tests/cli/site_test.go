package cli_test

import (
	"cmp"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const released = "testdata/release"

// site is a copy of the release's input. Its kud is a process.
type site struct {
	*testing.T
	dir, server string
	env         []string
}

func newSite(t *testing.T, env ...string) *site {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, err := os.ReadFile(filepath.Join(dir, "api", path.Base(r.URL.Path)))
		if err != nil {
			content = []byte("{}")
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(content)
	}))
	t.Cleanup(api.Close)
	s := &site{T: t, dir: dir, server: api.Listener.Addr().String()}
	s.env = append([]string{
		"PATH=$SITE/bin:" + os.Getenv("PATH"), "HOME=$SITE/home", "KUD_ROOT=$SITE/root", "KUBESPRAY_DIR=$SITE/kubespray",
		"KUD_CACHE_DIR=$SITE/cache", "SITE_PASSWORD=hush-hush", "SITE_ZONE=north",
	}, env...)
	s.copy("site", ".")
	require.NoError(t, os.Symlink(cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud")), filepath.Join(dir, "cache")))
	require.NoError(t, os.Chmod(s.write("bin/ssh", tripwire), 0o700))
	t.Cleanup(func() { require.NoFileExists(t, filepath.Join(dir, "connected")) })
	return s
}

func (s *site) expand(text string) string {
	return strings.NewReplacer("$SITE", s.dir, "$SERVER", s.server).Replace(text)
}

func (s *site) write(name, content string) string {
	return write(s.T, filepath.Join(s.dir, name), s.expand(content))
}

func (s *site) copy(from, to string) {
	require.NoError(s, fs.WalkDir(os.DirFS(filepath.Join(released, from)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.write(filepath.Join(to, name), textOf(s.T, released, from, name))
		}
		return err
	}))
}

func (s *site) edit(name, old, replacement string) {
	content := textOf(s.T, s.dir, name)
	require.Contains(s, content, old)
	s.write(name, strings.Replace(content, old, replacement, 1))
}

// kud returns the JSON of a command, without what differs from one machine to the next.
func (s *site) kud(code int, line string) string {
	s.Helper()
	p := process{dir: s.dir}
	for _, entry := range s.env {
		p.env = append(p.env, s.expand(entry))
	}
	stdout, _ := p.kud(s.T, code, strings.Fields("kud "+line+" -o json")...)
	return strings.NewReplacer(s.dir, "$SITE", s.server, "$SERVER").Replace(stdout)
}

func textOf(t *testing.T, elem ...string) string { return contentOf(t, filepath.Join(elem...)) }
