package state

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheClustersRecordHasNoAdminsPaths(t *testing.T) {
	first := Record{Kata: &Kata{Chart: "/home/a/chart", ValuesFile: "/home/a/values.yaml", Shims: []string{"qemu"}}, Mirror: &Mirror{Registry: "m.example"}}
	packed, err := Shared{Record: first}.Encode()
	require.NoError(t, err)
	shared, err := DecodeShared(packed)
	require.NoError(t, err)
	away := Record{Kata: &Kata{Shims: []string{"qemu"}, Elsewhere: true}, Mirror: first.Mirror}
	require.Equal(t, away.Kata, shared.Record.Kata)
	require.Equal(t, away, Record{}.With(shared.Record))
	require.Equal(t, away, Record{}.With(first), "an older kud has stored the paths")
	require.Equal(t, first, first.With(shared.Record))
}
