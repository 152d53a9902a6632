package ansible

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestForksFitHostsCoresAndMemory(t *testing.T) {
	const gigabyte = 1 << 30
	require.Equal(t, 12, Forks(12, 4, 16*gigabyte))
	require.Equal(t, 16, Forks(500, 2, 16*gigabyte))
	require.Equal(t, 8, Forks(500, 32, 2*gigabyte))
	require.Equal(t, 5, Forks(500, 32, 0))
}
