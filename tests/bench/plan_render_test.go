package bench_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkPlanWithRendering has `kud plan` render the checkout in KUBESPRAY_DIR, for hosts that share their variables.
func BenchmarkPlanWithRendering(b *testing.B) {
	checkout := os.Getenv("KUBESPRAY_DIR")
	if checkout == "" {
		b.Skip("set KUBESPRAY_DIR to the absolute path of a checkout of kubespray")
	}
	t := findTools(b)
	t.env = append(slices.DeleteFunc(t.env, func(entry string) bool { return strings.HasPrefix(entry, "KUD_ANSIBLE_DIR=") }),
		"KUBESPRAY_DIR="+checkout)
	t.measure(b, 0, t.kud, "--install_pkg")

	for _, variables := range []string{"one-variable", "kubesprays-sample"} {
		inventoryOf := func(hosts int) string {
			dir := shapes[0].writeOut(b, hosts)
			if variables == "kubesprays-sample" {
				require.NoError(b, os.Remove(filepath.Join(dir, "group_vars", "k8s_cluster.yml")))
				require.NoError(b, os.CopyFS(filepath.Join(dir, "group_vars"), os.DirFS(filepath.Join(checkout, "inventory", "sample", "group_vars"))))
				require.NoError(b, os.WriteFile(filepath.Join(dir, "group_vars", "k8s_cluster", "zz.yml"), []byte(podRange), 0o600))
			}
			path := filepath.Join(dir, "hosts.ini")
			file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
			require.NoError(b, err)
			// Without this group, ansible-inventory would leave its variables out.
			_, err = file.WriteString("[k8s_cluster:children]\nkube_control_plane\nkube_node\n")
			require.NoError(b, err)
			require.NoError(b, file.Close())
			return path
		}
		planOf := func(path string) func() cost {
			return func() cost { return t.measure(b, 0, t.kud, "plan", "-o", "json", "--name", "big", "-i", path) }
		}
		path := inventoryOf(few)
		plan := exec.Command(t.kud, "plan", "-o", "json", "--name", "big", "-i", path)
		plan.Env = t.env
		said, err := plan.Output()
		require.NoError(b, err)
		require.NotContains(b, string(said), `"unchecked"`)

		b.Run(variables+"/against-ansible-inventory", func(b *testing.B) {
			compare(b, planOf(path), func() cost { return t.measure(b, 0, t.ansibleInventory, "--list", "-i", path) })
		})
		b.Run(variables+"/ten-times-the-hosts", func(b *testing.B) { compare(b, planOf(inventoryOf(many)), planOf(path)) })
	}
}
