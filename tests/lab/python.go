package lab

import (
	"context"

	"kud/tests/lab/internal/host"
)

// secondPython installs Debian's interpreter and standard library once more, as `make altinstall` would leave them.
// A link to another prefix would not do: under Mitogen, Python would then find the system's library.
const secondPython = `name=$(readlink /usr/bin/python3)
cp -a "/usr/bin/$name" /usr/local/bin
cp -a "/usr/lib/$name" /usr/local/lib
"/usr/local/bin/$name" -c 'import importlib.util, sys; sys.exit(importlib.util.find_spec("apt") and "it has the bindings of apt")'`

// AddPython gives a running node a second Python, which Ansible's discovery prefers and which lacks apt's bindings.
func (l *Lab) AddPython(ctx context.Context, node string) error {
	return host.Run(l.NodeCommand(ctx, node, "sh", "-ec", secondPython))
}
