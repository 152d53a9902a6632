#!/bin/bash
# Runs in a node, and shows it a loop device.
# Usage: disk.sh DEVICE
set -euo pipefail
IFS=: read -r major minor <"/sys/class/block/${1##*/}/dev"
mknod -m 600 "$1" b "$major" "$minor"

# udev would act on the machine's kernel, so a stand-in makes its links by UUID.
install -m 755 /dev/stdin /usr/local/sbin/lab-link-disks <<'SCRIPT'
#!/bin/sh
mkdir -p /dev/disk/by-uuid
for device in /dev/loop*; do
	if uuid=$(blkid -p -o value -s UUID "$device") && [ -n "$uuid" ]; then ln -sf "$device" "/dev/disk/by-uuid/$uuid"; fi
done
SCRIPT
cat >/etc/systemd/system/lab-link-disks.service <<'UNIT'
[Unit]
DefaultDependencies=no
Before=local-fs-pre.target
Wants=local-fs-pre.target

[Service]
ExecStartPre=/usr/local/sbin/lab-link-disks
ExecStart=/bin/sh -c 'while sleep 1; do /usr/local/sbin/lab-link-disks; done'

[Install]
WantedBy=sysinit.target
UNIT
systemctl enable --quiet --now lab-link-disks.service
