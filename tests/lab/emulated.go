package lab

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"kud/tests/lab/internal/host"
)

// emulatedHost is a host with a kernel of its own, under QEMU's software emulation.
type emulatedHost struct {
	*Lab
	Node
}

func (h emulatedHost) connect(ctx context.Context) error {
	err := feed(ctx, h.dir.controller(), "ip -batch -", "tuntap add "+h.Name+" mode tap", "link set "+h.Name+" master lab0 up")
	if err != nil {
		return err
	}
	return writeFiles(h.dir.path("hosts", h.Name), map[string]string{
		"upper/etc/systemd/network/lab.network": fmt.Sprintf("[Match]\nName=eth0\n[Network]\nAddress=%s/24\nGateway=%s\n", h.Address, controllerAddress),
	})
}

func (h emulatedHost) daemon() host.Daemon {
	return host.Daemon{
		Args: h.dir.controller().Args("bash", h.dir.path("scripts", "emulate.sh"), h.dir.path("hosts", h.Name), h.state.Machine, h.Name),
		Log:  h.dir.log(h.Name), Namespaces: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
	}
}

func (h emulatedHost) bootLimit() time.Duration { return 15 * time.Minute }

func (h emulatedHost) hasInit() error { return nil }

func (h emulatedHost) command(ctx context.Context, env, program []string) *exec.Cmd {
	return h.dir.controller().Command(ctx, "ssh", "-F", "none", "-i", h.SSHKey(), "-o", "BatchMode=yes", "-o", "ConnectTimeout=60",
		"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "LogLevel=ERROR", "-o", "ServerAliveInterval=30",
		"kud@"+h.Address, shellescape.QuoteCommand(slices.Concat([]string{"sudo", "env", "-i", "-C", "/"}, env, program)))
}
