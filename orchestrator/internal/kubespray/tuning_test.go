package kubespray

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/finding"
)

// An amendment whose task has been renamed would do nothing, and say nothing.
func TestEachShortcutHasOneTaskInTheCheckout(t *testing.T) {
	dir := checkout(t)
	release := Inspect(dir, &finding.Findings{})
	if release.Tuning == nil {
		t.Skipf("KUBESPRAY_DIR holds %s, which is not tuned", release.Tag)
	}
	tuning := release.Tuning
	for _, amendments := range []map[string]Amendment{tuning.Always, tuning.NewEtcd, tuning.OnlyContainerd, tuning.Named} {
		for name := range amendments {
			role, task, _ := strings.Cut(name, " : ")
			files, err := filepath.Glob(filepath.Join(dir, "roles", role, "*", "*.yml"))
			require.NoError(t, err)
			var found int
			for _, file := range files {
				content, err := os.ReadFile(file)
				require.NoError(t, err)
				found += strings.Count(string(content), "- name: "+task+"\n")
			}
			require.Equal(t, 1, found, name)
		}
	}
}
