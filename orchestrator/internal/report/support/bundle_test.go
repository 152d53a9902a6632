package support

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/redact"
)

const password = `hush<&>"word`

// pack returns the files of a bundle, and what its manifest says is missing.
func pack(t *testing.T, fill func(*Bundle)) (files, missing map[string]string) {
	var secrets redact.Secrets
	secrets.Add(password)
	var packed bytes.Buffer
	bundle := New(&packed, &secrets, "v1.2.3")
	fill(bundle)
	require.NoError(t, bundle.Close())

	unzipped, err := gzip.NewReader(&packed)
	require.NoError(t, err)
	files = map[string]string{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		files[strings.TrimPrefix(header.Name, "kud-support/")] = string(content)
	}
	var m manifest
	require.NoError(t, json.Unmarshal([]byte(files["bundle.json"]), &m))
	require.Equal(t, "v1.2.3", m.Kud)
	return files, m.Missing
}

func logOf(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "step.log")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestPlantedSecretsAreInNoFile(t *testing.T) {
	const planted = "before " + password + " --token abcdef.hush456789abcdef\n" +
		"-----BEGIN EC PRIVATE KEY-----\nhushAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n-----END EC PRIVATE KEY-----\nhttps://me:hush@proxy.example after"
	files, _ := pack(t, func(bundle *Bundle) {
		bundle.AddLog("log", logOf(t, planted))
		bundle.AddJSON("value.json", map[string]string{"message": planted})
		bundle.Lacks("nodes", errors.New(planted))
	})
	require.Len(t, files, 3)
	require.True(t, json.Valid([]byte(files["value.json"])))
	for name, content := range files {
		require.NotContains(t, content, "hush", name)
		require.Regexp(t, `(?s)before .* after`, content, name)
	}
}

func TestWhatCannotBeHadIsNamedAndStopsNothing(t *testing.T) {
	files, missing := pack(t, func(bundle *Bundle) {
		bundle.AddLog("absent", filepath.Join(t.TempDir(), "absent"))
		bundle.Add("half", func(out io.Writer) error {
			_, _ = io.WriteString(out, "the first half")
			return errors.New("the link broke")
		})
	})
	require.Equal(t, "the first half", files["half"])
	require.Equal(t, "the link broke", missing["half"])
	require.Contains(t, missing["absent"], "no such file")
}

func TestALongLogIsCutAtALineAndSaysSo(t *testing.T) {
	end := strings.Repeat(strings.Repeat("-", 1023)+"\n", longestLog/1024)[len(password):]
	files, missing := pack(t, func(bundle *Bundle) { bundle.AddLog("log", logOf(t, "start\n"+password+"\n"+end+"last")) })
	require.True(t, files["log"] == end+"last", "it starts with %q", files["log"][:20])
	require.Equal(t, "only its last 8 MiB are here", missing["log"])
}

func TestABundleThatCannotBeWrittenFails(t *testing.T) {
	closed, err := os.Create(filepath.Join(t.TempDir(), "bundle"))
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	require.ErrorIs(t, New(closed, new(redact.Secrets), "").Close(), os.ErrClosed)
}
