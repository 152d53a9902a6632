package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// NetNS is the file on which a network namespace is mounted. Unmounting the file releases the namespace.
type NetNS string

// Create makes the namespace, with nothing in it but a loopback device.
func (ns NetNS) Create(ctx context.Context) error {
	if err := os.WriteFile(string(ns), nil, 0o600); err != nil {
		return err
	}
	return Run(exec.CommandContext(ctx, "unshare", "--net="+string(ns), "ip", "link", "set", "lo", "up"))
}

// Args is the command line that runs a program in the namespace, under the same pid.
func (ns NetNS) Args(program ...string) []string {
	return append([]string{"nsenter", "--net=" + string(ns), "--"}, program...)
}

// Command is Args as a command.
func (ns NetNS) Command(ctx context.Context, program ...string) *exec.Cmd {
	args := ns.Args(program...)
	return exec.CommandContext(ctx, args[0], args[1:]...)
}

// DialContext connects from inside the namespace. The address must be numeric: a lookup would use other threads.
func (ns NetNS) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = ns.Do(func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// Do calls a function on a thread that is inside the namespace.
func (ns NetNS) Do(work func() error) error {
	runtime.LockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		runtime.UnlockOSThread()
		return err
	}
	defer func() { _ = home.Close() }()

	if err = ns.enter(); err == nil {
		err = work()
	}
	if err := unix.Setns(int(home.Fd()), unix.CLONE_NEWNET); err != nil {
		// The thread stays locked, so that no other goroutine inherits the wrong network.
		return fmt.Errorf("leave network namespace %s: %w", ns, err)
	}
	runtime.UnlockOSThread()
	return err
}

func (ns NetNS) enter() error {
	file, err := os.Open(string(ns))
	if err != nil {
		return err
	}
	return errors.Join(unix.Setns(int(file.Fd()), unix.CLONE_NEWNET), file.Close())
}
