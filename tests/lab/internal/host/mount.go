package host

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

type mount struct {
	root, point, fsType string
	options             []string
}

func readMounts() ([]mount, error) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	return parseMounts(string(table)), err
}

func parseMounts(table string) []mount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var mounts []mount
	for line := range strings.Lines(table) {
		before, after, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
		place, kind := strings.Split(before, " "), strings.Split(after, " ")
		if len(place) < 5 || len(kind) < 3 {
			continue
		}
		mounts = append(mounts, mount{
			root: unescape.Replace(place[3]), point: unescape.Replace(place[4]),
			fsType: kind[0], options: strings.Split(kind[2], ","),
		})
	}
	return mounts
}

// pointsBelow lists the mount points inside dir, in the order in which to unmount them.
func pointsBelow(mounts []mount, dir string) []string {
	var points []string
	for _, m := range slices.Backward(mounts) {
		if strings.HasPrefix(m.point, dir+"/") {
			points = append(points, m.point)
		}
	}
	return points
}

// UnmountBelow detaches every mount inside dir, which must be absolute and free of symbolic links.
func UnmountBelow(dir string) error {
	mounts, err := readMounts()
	if err != nil {
		return err
	}
	for _, point := range pointsBelow(mounts, dir) {
		if err := unix.Unmount(point, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW); err != nil {
			return fmt.Errorf("unmount %s: %w", point, err)
		}
	}
	return nil
}

// RemoveTree deletes dir, unless a mount inside it would lead the deletion into someone else's files.
func RemoveTree(dir string) error {
	mounts, err := readMounts()
	if err != nil {
		return err
	}
	if points := pointsBelow(mounts, dir); len(points) > 0 {
		return fmt.Errorf("%s is still mounted, so %s was not deleted: unmount it and try again", points[0], dir)
	}
	return os.RemoveAll(dir)
}
