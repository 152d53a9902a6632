package cluster

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/state"
)

// UserKubeconfig returns the path of ~/.kube/config.
func UserKubeconfig() string { return filepath.Join(process.Home(), ".kube", "config") }

// FollowWithUserCopy returns what gives ~/.kube/config the new admin.conf, or removes it with that, if it is a copy of the present one.
func FollowWithUserCopy(folder state.Folder) (follow func() error) {
	before, _ := os.ReadFile(folder.Kubeconfig()) // either may be absent
	return func() error {
		if own, _ := os.ReadFile(UserKubeconfig()); len(own) == 0 || !bytes.Equal(own, before) {
			return nil
		}
		after, err := os.ReadFile(folder.Kubeconfig())
		if errors.Is(err, fs.ErrNotExist) {
			return os.Remove(UserKubeconfig())
		} else if err != nil || bytes.Equal(after, before) {
			return err
		}
		return state.Replace(UserKubeconfig(), after, 0o600)
	}
}
