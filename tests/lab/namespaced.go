package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"kud/tests/lab/internal/host"
)

// namespacedHost is a host in namespaces of the machine's kernel.
type namespacedHost struct {
	*Lab
	Node
}

func (h namespacedHost) connect(ctx context.Context) error {
	ns := h.dir.netns(h.Name)
	if err := ns.Create(ctx); err != nil {
		return err
	}
	err := feed(ctx, h.dir.controller(), "ip -batch -",
		fmt.Sprintf("link add %s type veth peer name eth0 netns %s", h.Name, ns),
		fmt.Sprintf("link set %s master lab0 up", h.Name))
	if err != nil {
		return err
	}
	return feed(ctx, ns, "ip -batch -", "address add "+h.Address+"/24 dev eth0", "link set eth0 up", "route add default via "+controllerAddress)
}

// daemon goes on to be the host's init.
func (h namespacedHost) daemon() host.Daemon {
	return host.Daemon{
		Args: h.dir.netns(h.Name).Args("bash", h.dir.path("scripts", "boot.sh"), h.dir.path("hosts", h.Name), h.state.RootFS),
		Log:  h.dir.log(h.Name),

		Namespaces: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
}

func (h namespacedHost) bootLimit() time.Duration { return startLimit }

func (h namespacedHost) pid() string { return strconv.Itoa(h.state.Processes[hostProcess(h.Name)].PID) }

// hasInit guards the machine: until init runs, the host's root is still the machine's, and systemctl would ask the wrong systemd.
func (h namespacedHost) hasInit() error {
	if program, err := os.ReadFile("/proc/" + h.pid() + "/comm"); err != nil || string(program) != "systemd\n" {
		return errors.New("systemd has not started")
	}
	return nil
}

func (h namespacedHost) command(ctx context.Context, env, program []string) *exec.Cmd {
	enter := []string{"--target", h.pid(), "--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup", "--"}
	cmd := exec.CommandContext(ctx, "nsenter", append(enter, program...)...)
	cmd.Env = env
	return cmd
}
