package command

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

// Kubeconfig prints the cluster's admin.conf or, with merge, adds it to the user's own.
func Kubeconfig(request Request, merge bool, out io.Writer) error {
	s, err := look(request)
	if err != nil {
		return err
	}
	if s.Config.Kubeconfig != "" {
		return finding.Refuse("kubeconfig", "kud did not build this cluster, and has no credentials of its own for it",
			"Yours are in "+s.Config.Kubeconfig+".")
	}
	published, err := os.ReadFile(s.Folder.Kubeconfig())
	if err != nil {
		return finding.Refuse("kubeconfig", err.Error(), "`kud apply` and `kud test` put it there.")
	}
	if !merge {
		_, err = out.Write(published)
		return err
	}
	name := "kud-" + s.Config.Name
	path, err := mergeKubeconfig(published, name, s.Folder.Kubeconfig())
	if err != nil {
		return fmt.Errorf("%s is left as it is: %w", path, err)
	}
	_, err = fmt.Fprintf(out, "%s has the context %s. To switch: kubectl config use-context %[2]s\n", path, name)
	return err
}

// mergeKubeconfig changes the file that kubectl would: the first in KUBECONFIG, or ~/.kube/config.
// It passes over the source, which kud suggests as KUBECONFIG after each run.
func mergeKubeconfig(published []byte, name, source string) (path string, err error) {
	listed := slices.DeleteFunc(filepath.SplitList(os.Getenv("KUBECONFIG")), func(path string) bool { return path == "" || path == source })
	path = append(listed, cluster.UserKubeconfig())[0]
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	own, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	config, err := kube.ParseKubeconfig(published)
	if err != nil {
		return path, err
	}
	merged, err := config.MergeInto(own, name)
	if err != nil || slices.Equal(merged, own) {
		return path, err
	}
	if len(own) > 0 {
		if err := state.Replace(path+".before-kud", own, 0o600); err != nil {
			return path, err
		}
	}
	return path, state.Replace(path, merged, 0o600)
}
