package deploy

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAppliedObjectsOfFormat1Open(t *testing.T) {
	stored, err := os.ReadFile("testdata/applied-format-1.json")
	require.NoError(t, err)
	parse := func(content []byte) (Applied, error) {
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		_, err := zipper.Write(content)
		require.NoError(t, errors.Join(err, zipper.Close()))
		return parseApplied([][]byte{packed.Bytes()})
	}
	applied, err := parse(stored)
	require.NoError(t, err)
	object := applied[OfManifests("notes")][0]
	require.Equal(t, "Deployment default/notes", object.String())
	require.Equal(t, map[string]any{"replicas": json.Number("2")}, object.Content["spec"])

	_, err = parse(bytes.Replace(stored, []byte(`"format":1`), []byte(`"format":2`), 1))
	require.ErrorContains(t, err, "a newer kud's")
}
