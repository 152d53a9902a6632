package bench_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkPlanAgainstAnsible divides the cost of `kud plan` by that of `ansible-inventory --list`.
func BenchmarkPlanAgainstAnsible(b *testing.B) {
	t := findTools(b)
	inventories, err := filepath.Glob("../cli/testdata/*/hosts.*")
	require.NoError(b, err)
	require.NotEmpty(b, inventories)
	for _, path := range inventories {
		b.Run(filepath.Base(filepath.Dir(path)), func(b *testing.B) {
			var expected struct{ Valid bool }
			content, err := os.ReadFile(filepath.Join(filepath.Dir(path), "expect.json"))
			require.NoError(b, err)
			require.NoError(b, json.Unmarshal(content, &expected))
			status := 2
			if expected.Valid {
				status = 0
			}
			compare(b,
				func() cost { return t.measure(b, status, t.kud, "plan", "-o", "json", "-i", path) },
				func() cost { return t.measure(b, 0, t.ansibleInventory, "--list", "-i", path) })
		})
	}
}
