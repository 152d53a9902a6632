// Package workdir is a command's private temporary folder, with the embedded playbooks and test scripts.
package workdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kud/orchestrator/internal/driver/process"
	"kud/playbooks"
	"kud/tests"
)

// Dir is the folder's path.
type Dir string

// remove first ends Ansible's shared SSH connections, which leave its process group.
const remove = `for socket in "$1"/ssh*/*; do
	if [ -S "$socket" ]; then PATH=$2 ssh -F /dev/null -O exit -S "$socket" node; fi
done
rm -rf -- "$1"`

// New makes the folder. It holds passwords and credentials, so it goes even when kud is killed.
func New() (_ Dir, cleanUp func(), err error) {
	path, err := os.MkdirTemp("", "kud-")
	if err != nil {
		return "", nil, fmt.Errorf("%w\nSet TMPDIR to a folder that you can write to", err)
	}
	if cleanUp, err = process.AtExit(remove, path, os.Getenv("PATH")); err != nil {
		return "", nil, err
	}
	dir := Dir(path)
	err = errors.Join(os.Mkdir(dir.Temp(), 0o700), os.CopyFS(dir.Path("playbooks"), playbooks.FS), os.CopyFS(dir.Path("tests"), tests.Scripts))
	if err != nil {
		cleanUp()
		return "", nil, err
	}
	return dir, cleanUp, nil
}

// Path returns the path of a file in the folder.
func (d Dir) Path(elem ...string) string { return filepath.Join(string(d), filepath.Join(elem...)) }

// Temp is the TMPDIR of addons and tests: one for the run, so that a playbook can leave a file for its test.
func (d Dir) Temp() string { return d.Path("tmp") }

// HelmCache is where charts are pulled to.
func (d Dir) HelmCache() string { return d.Path("helm") }
