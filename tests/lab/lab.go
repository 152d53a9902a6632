// Package lab runs throw-away Debian nodes, with systemd and sshd, in namespaces of this machine. With its file mirror
// and registry, unmodified kubespray builds a real cluster on them. It needs root. See docs/lab.md.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"kud/tests/lab/internal/artifact"
	"kud/tests/lab/internal/host"
)

// ErrNotRunning is what Open returns when there is no complete, living lab.
var ErrNotRunning = errors.New("no lab is running: start one with `lab up`")

// Node is a host of the lab.
type Node struct {
	Name    string
	Address string
	// Emulated is set for the node with a kernel of its own.
	Emulated bool
}

func (n Node) String() string { return n.Name + " at " + n.Address }

// hostKind is what differs between a host in namespaces and an emulated one.
type hostKind interface {
	// connect joins it to the controller's bridge.
	connect(context.Context) error
	daemon() host.Daemon
	bootLimit() time.Duration
	// hasInit fails while a command would not yet run in the host.
	hasInit() error
	command(ctx context.Context, env, program []string) *exec.Cmd
}

// Lab is a running lab.
type Lab struct {
	Nodes   []Node // the first is the control plane
	Bastion *Node  // nil without Options.Bastion

	dir   folder
	state state
}

// Open returns the lab that an earlier Up left running.
func Open() (*Lab, error) {
	dir, err := labFolder()
	if err != nil {
		return nil, err
	}
	saved, err := dir.load()
	if errors.Is(err, fs.ErrNotExist) || err == nil && !saved.Ready {
		return nil, ErrNotRunning
	}
	if err != nil {
		return nil, err
	}
	// Not the nodes: a test may have killed one on purpose.
	if !saved.Processes["registry"].Alive() {
		return nil, fmt.Errorf("the lab in %s has died, so %w", dir, ErrNotRunning)
	}
	return newLab(dir, saved), nil
}

func newLab(dir folder, s state) *Lab {
	l := &Lab{dir: dir, state: s}
	for i := range s.Nodes {
		l.Nodes = append(l.Nodes, numberedNode(i))
	}
	if s.Machine != "" {
		emulated := numberedNode(s.Nodes)
		emulated.Emulated = true
		l.Nodes = append(l.Nodes, emulated)
	}
	if s.Bastion {
		l.Bastion = &Node{Name: "bastion", Address: bastionAddress}
	}
	return l
}

// hosts lists the nodes and the bastion.
func (l *Lab) hosts() []Node {
	hosts := append([]Node(nil), l.Nodes...)
	if l.Bastion != nil {
		hosts = append(hosts, *l.Bastion)
	}
	return hosts
}

func (l *Lab) host(node Node) hostKind {
	if node.Emulated {
		return emulatedHost{l, node}
	}
	return namespacedHost{l, node}
}

// InventoryDir holds hosts.ini and group_vars. A copy of it works as well.
func (l *Lab) InventoryDir() string { return l.dir.path("inventory") }

// SSHKey is the path of the private key of the users kud and guarded.
func (l *Lab) SSHKey() string { return l.dir.path("id_ed25519") }

// SudoPassword is the password that sudo asks of the user guarded.
func (l *Lab) SudoPassword() string { return l.state.SudoPassword }

// Kubectl is the path of a kubectl of the lab's Kubernetes version.
func (l *Lab) Kubectl() string { return l.dir.path("bin", "kubectl") }

// Env points kud at the lab's stand-in Kata chart and test image.
func (l *Lab) Env() []string {
	return []string{
		"KUD_KATA_CHART=oci://" + registryAddress + "/charts/kata-deploy",
		"KUD_KATA_VERSION=" + l.state.KataVersion,
		"KUD_KATA_PLAIN_HTTP=true",
		"KUD_TEST_IMAGE=" + registryAddress + "/" + artifact.BusyboxImage,
	}
}

// Command runs a program in the controller's network, which reaches the lab and nothing else. The command's pid is the
// program's. Its environment is the caller's plus Env, with Kubectl first on PATH.
func (l *Lab) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := l.dir.controller().Command(ctx, append([]string{name}, args...)...)
	path := "PATH=" + filepath.Dir(l.Kubectl()) + string(os.PathListSeparator) + os.Getenv("PATH")
	cmd.Env = append(append(os.Environ(), path), l.Env()...)
	return cmd
}

// NodeCommand runs a program as root inside a node or the bastion, in a clean environment plus Env. Only an emulated node needs its network for that.
func (l *Lab) NodeCommand(ctx context.Context, node, name string, args ...string) *exec.Cmd {
	hosts := l.hosts()
	at := slices.IndexFunc(hosts, func(h Node) bool { return h.Name == node })
	env := append([]string{"PATH=" + host.SystemPath, "HOME=/root", "USER=root", "LANG=C.UTF-8"}, l.Env()...)
	cmd := l.host(hosts[max(at, 0)]).command(ctx, env, append([]string{name}, args...))
	// Cancelling kills only nsenter. The program, its child, would keep the pipes open.
	cmd.WaitDelay = 5 * time.Second
	switch {
	case at < 0:
		cmd.Err = fmt.Errorf("the lab has no host %q, only %v", node, hosts)
	case !l.state.Processes[hostProcess(node)].Alive():
		cmd.Err = fmt.Errorf("%s is not running: see %s", node, l.dir.log(node))
	}
	return cmd
}
