package ssh

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/shlex"

	"kud/orchestrator/internal/driver/process"
)

// Tunnel forwards a loopback port to an address that only the nodes reach.
type Tunnel struct {
	// Address is the local end.
	Address string
	stop    context.CancelFunc
	ended   chan struct{}
}

// OpenTunnel forwards to target through a node. The tunnel outlives ctx, because
// the clean-up after a signal needs it.
func OpenTunnel(ctx context.Context, node Login, options []string, target string) (*Tunnel, error) {
	own, err := shlex.Split(node.Args)
	if err != nil {
		return nil, fmt.Errorf("the SSH arguments of %s: %w", node.Address, err)
	}
	local, err := freePort()
	if err != nil {
		return nil, err
	}
	args := slices.Concat(
		// A shared connection from the user's ssh_config would take the forward and let ssh exit.
		[]string{"-N", "-o", "ExitOnForwardFailure=yes", "-o", "ControlPath=none", "-L", local + ":" + target},
		own, options, node.flags(), []string{"--", node.Address})

	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	tunnel := &Tunnel{Address: local, stop: stop, ended: make(chan struct{})}
	var failure error
	var worked atomic.Bool
	go func() {
		defer close(tunnel.ended)
		_, failure = process.Output(life, exec.Command("ssh", args...))
		// A link that drops comes back on the same port, which children have in their kubeconfig.
		for worked.Load() && life.Err() == nil {
			time.Sleep(time.Second)
			_, _ = process.Output(life, exec.Command("ssh", args...))
		}
	}()
	for {
		select {
		case <-tunnel.ended:
			stop()
			return nil, fmt.Errorf("cannot open an SSH tunnel to %s through %s: %w\nThe tunnel needs a login by key or agent",
				target, node.Address, failure)
		case <-ctx.Done():
			tunnel.Close()
			return nil, context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
			if conn, err := net.Dial("tcp", local); err == nil {
				worked.Store(true)
				return tunnel, conn.Close()
			}
		}
	}
}

// Close ends the tunnel.
func (t *Tunnel) Close() {
	t.stop()
	<-t.ended
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
