package finding

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNearest(t *testing.T) {
	known := []string{"name", "runtime", "runtimeClass", "kata"}
	for word, nearest := range map[string]string{"naem": "name", "RuntimeClass": "runtimeClass", "runtimes": "runtime", "cloud": "",
		"": ""} {
		require.Equal(t, nearest, Nearest(word, known), word)
	}
}
