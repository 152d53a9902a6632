package fingerprint

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestNoStructIsHashedByItsGoNames(t *testing.T) {
	type record struct{ Name string }
	for _, value := range []any{record{}, &record{}, []record{{}}, map[string]any{"a": []any{record{}}}, Form{}.With("a", record{})} {
		require.Panics(t, func() { Of(value) })
	}
	require.NotEmpty(t, Of(nil, (*bool)(nil), time.Time{}, []byte("a"), Form{}.With("a", []string{"b"})))
}
