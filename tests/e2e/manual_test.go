//go:build lab

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// testGettingStarted runs the page's commands as they are written. Only the hosts and their variables are the lab's.
func testGettingStarted(t *testing.T, s *site) {
	j := s.newJob(t)
	require.NoError(t, os.CopyFS(filepath.Join(j.home, "group_vars"), os.DirFS(j.path("group_vars"))))
	forTheLab := strings.NewReplacer("192.0.2.11,", s.Nodes[0].Address+", ip: "+s.Nodes[0].Address+",", "192.0.2.12,", s.Nodes[1].Address+", ip: "+s.Nodes[1].Address+",",
		"{user: ubuntu}", "{user: kud, key: "+s.SSHKey()+"}")
	var script string
	for _, block := range regexp.MustCompile("(?s)```(sh|yaml)[^\n]*\n(.*?)```").FindAllStringSubmatch(j.read(repoPath(t, "docs/getting-started/first-cluster.md")), -1) {
		if block[1] == "yaml" {
			block[2] = "mv ../group_vars .; cat >cluster.yaml <<'END'\n" + forTheLab.Replace(block[2]) + "END\n"
		}
		script += block[2]
	}
	require.NotContains(t, script, "192.0.2.")
	p := pipeline{job: j, dir: j.home, env: []string{"PATH=" + repoPath(t, "bin") + ":" + filepath.Dir(s.Kubectl()) + ":/usr/bin:/bin"}}
	require.Regexp(t, `(?s)service DNS resolves on every node.*node2 +Ready.*wrote and verified`, p.script(script))
}
