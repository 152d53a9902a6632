package artifact

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnsureKeepsOnlyFinishedArtifacts(t *testing.T) {
	c := cache{t.TempDir(), io.Discard}
	broken := errors.New("interrupted")

	_, err := c.ensure("a/b", func(out string) error { return errors.Join(os.WriteFile(out, []byte("half"), 0o644), broken) })
	require.ErrorIs(t, err, broken)
	assert.NoFileExists(t, filepath.Join(c.dir, "a/b"))

	builds := 0
	for range 2 {
		path, err := c.ensure("a/b", func(out string) error {
			builds++
			assert.NoFileExists(t, out, "the failed attempt's leftovers")
			return os.WriteFile(out, []byte("whole"), 0o644)
		})
		require.NoError(t, err)
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "whole", string(content))
	}
	assert.Equal(t, 1, builds)
}

func TestValidateNamesTheBadOption(t *testing.T) {
	assert.ErrorContains(t, Options{Source: "debian", KubeVersion: "1.34.3"}.validate(), "LAB_SOURCE")
	assert.ErrorContains(t, Options{KubeVersion: "v1.34.3"}.validate(), "no Kubernetes version")
	assert.NoError(t, Options{Source: "packages", KubeVersion: "1.33.4"}.validate())
}
