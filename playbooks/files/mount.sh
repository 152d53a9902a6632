#!/bin/sh
# Gives etcd its volume, and prints how long each of 100 writes takes to reach it. It follows volume.sh.
# Usage: mount.sh PLACES SERVICE FORMAT_UNMARKED
# shellcheck disable=SC2154 # volume.sh sets them
set -eu
device=$(find_volume "$1")
unit=var-lib-etcddisk.mount

# The disk may have changed since preflight, and mkfs itself overwrites anything.
state=$(volume_state "$device")
case "$state:$3" in
blank:* | unmarked:true)
    mkfs.ext4 -q -L "$volume_label" -m 0 "$device" </dev/null
    echo "kud:changed=$device"
    ;;
ours:* | mounted:*) ;;
*) echo "the disk for etcd is left as it is: ${state#taken }" && exit 1 ;;
esac

# Kernel names can change at any boot.
link=/dev/disk/by-uuid/$(signature "$device" UUID)
mkdir -p "$volume_mount" "/etc/systemd/system/$2.service.d"
cat >"/etc/systemd/system/$unit" <<UNIT
[Unit]
Description=The volume of etcd

[Mount]
What=$link
Where=$volume_mount
Type=ext4
Options=noatime,nofail

[Install]
WantedBy=multi-user.target
UNIT
cat >"/etc/systemd/system/$2.service.d/kud-etcd-volume.conf" <<UNIT
[Unit]
RequiresMountsFor=$volume_mount
AssertPathIsMountPoint=$volume_mount
UNIT
# shellcheck disable=SC2016 # for the inner shell
timeout 30 sh -c 'until [ -e "$0" ]; do sleep 0.2; done' "$link" || { echo "udev has not made $link" && exit 1; }
systemctl daemon-reload
systemctl enable --quiet --now "$unit"
[ "$(volume_state "$device")" = mounted ] || { echo "$unit has mounted another disk than $device" && exit 1; }
[ -d "$volume_mount/etcd" ] || mkdir -m 700 "$volume_mount/etcd"

# The size of a typical entry in etcd's log.
for _ in $(seq 100); do
    dd if=/dev/zero of="$volume_mount/probe" bs=2300 count=1 oflag=append conv=notrunc,fdatasync 2>&1
done | sed -n 's/.* copied, \([^ ]*\) s.*/kud:sync=\1/p'
rm "$volume_mount/probe"
