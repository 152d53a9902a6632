package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"kud/tests/lab/internal/host"
)

// Disk is a loop device that one node has.
type Disk struct {
	// Device is its path in the node, and File what holds its bytes.
	Device, File string
}

// AttachDisk gives a running node a blank disk, which it keeps when it boots again.
func (l *Lab) AttachDisk(ctx context.Context, node, name string, bytes int64) (Disk, error) {
	disk := Disk{File: l.dir.path("hosts", node, "disks", name+".img")}
	if err := errors.Join(os.MkdirAll(filepath.Dir(disk.File), 0o700), os.WriteFile(disk.File, nil, 0o600), os.Truncate(disk.File, bytes)); err != nil {
		return disk, err
	}
	device, err := exec.CommandContext(ctx, "losetup", "--find", "--show", disk.File).Output()
	if err != nil {
		return disk, fmt.Errorf("losetup: %w", err)
	}
	disk.Device = strings.TrimSpace(string(device))
	script, err := assets.ReadFile("scripts/disk.sh")
	if err != nil {
		return disk, err
	}
	return disk, errors.Join(
		os.Symlink(disk.Device, strings.TrimSuffix(disk.File, ".img")),
		host.Run(l.NodeCommand(ctx, node, "bash", "-c", string(script), "disk.sh", disk.Device)),
	)
}

// detachDisks finds the loop devices by the lab's own files, so it touches no other.
func (f folder) detachDisks(ctx context.Context) error {
	files, err := filepath.Glob(f.path("hosts", "*", "disks", "*.img"))
	for _, file := range files {
		devices, failed := exec.CommandContext(ctx, "losetup", "--noheadings", "--output", "NAME", "--associated", file).Output()
		err = errors.Join(err, failed)
		for device := range strings.FieldsSeq(string(devices)) {
			err = errors.Join(err, host.Run(exec.CommandContext(ctx, "losetup", "--detach", device)))
		}
	}
	return err
}
