package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Link is the way between the controller and the nodes.
type Link struct {
	RoundTrip time.Duration
	// BitsPerSecond holds in each direction, for all nodes together.
	BitsPerSecond int
}

// longestWait is how long a frame may queue for the link. One that would wait longer is dropped, as by a router.
const longestWait = 20 * time.Millisecond

// framesInFlight is more than the link and its queue hold.
const framesInFlight = 1 << 16

// MoveAway puts the controller, with its mirror and registry, at the far end of a link. The nodes stay close to each other.
// This process carries the frames, since a kernel may lack netem. Once ctx ends, the controller reaches no node.
func (l *Lab) MoveAway(ctx context.Context, link Link) error {
	controller, ends := l.dir.controller(), map[string]*os.File{}
	for _, name := range []string{"near", "far"} {
		err := controller.Do(func() (err error) {
			ends[name], err = openTap(name)
			return err
		})
		if err != nil {
			return fmt.Errorf("create the device %s: %w", name, err)
		}
		end := ends[name]
		context.AfterFunc(ctx, func() { _ = end.Close() })
	}
	go link.carry(ends["near"], ends["far"])
	go link.carry(ends["far"], ends["near"])
	// The nodes remember the controller's hardware address, so that moves too.
	return feed(ctx, controller, "ip -batch -",
		"address flush dev lab0", "link set lab0 address 02:00:0a:4d:00:00 arp off", "link set near master lab0 up",
		"link set far address "+controllerMAC+" up", "address add "+controllerAddress+"/24 dev far")
}

func openTap(name string) (*os.File, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (link Link) carry(from, to *os.File) {
	type frame struct {
		content []byte
		due     time.Time
	}
	inFlight := make(chan frame, framesInFlight)
	defer close(inFlight)
	go func() {
		for f := range inFlight {
			time.Sleep(time.Until(f.due))
			_, _ = to.Write(f.content) // a frame may be lost
		}
	}()
	var sent time.Time
	for {
		content := make([]byte, 2048)
		n, err := from.Read(content)
		if err != nil {
			return
		}
		if now := time.Now(); sent.Before(now) {
			sent = now
		} else if sent.Sub(now) > longestWait {
			continue
		}
		sent = sent.Add(time.Duration(n) * 8 * time.Second / time.Duration(link.BitsPerSecond))
		inFlight <- frame{content[:n], sent.Add(link.RoundTrip / 2)}
	}
}
