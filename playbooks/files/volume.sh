#!/bin/sh
# Looks at the disk that is meant for etcd. It changes nothing, and goes before the scripts that use it.
export LC_ALL=C
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
volume_label=kud-etcd
volume_mount=/var/lib/etcddisk

# find_volume PLACES prints the devices at any of these lines, each a path or "serial:" and that of an NVMe disk.
find_volume() {
    printf '%s\n' "$1" | while IFS= read -r place; do
        case "$place" in
        serial:*) grep -lsxE " *${place#serial:} *" /sys/block/*/device/serial | sed 's|^/sys/block|/dev|; s|/device/serial$||' ;;
        *) readlink -e "$place" || true ;;
        esac
    done | sort -u
}

signature() { blkid -p -o value -s "$2" "$1" 2>/dev/null; }

# volume_state DEVICE prints missing, blank, unmarked, ours, mounted, or taken and by what.
volume_state() {
    [ -n "$1" ] || { echo missing && return; }
    [ -b "$1" ] || { echo "taken is not one block device: $1" | tr '\n' ' ' && return; }
    numbers=$(printf '%d:%d' "0x$(stat -c %t "$1")" "0x$(stat -c %T "$1")")
    mounts=$(awk -v device="$numbers" '$3 == device { printf "%s%s", gap, $5; gap = ", " }' /proc/self/mountinfo)
    holders=$(find "/sys/dev/block/$numbers/holders/" -mindepth 1 -printf '%f ' 2>/dev/null)
    if [ "$(mountpoint -d "$volume_mount" 2>/dev/null)" = "$numbers" ] && [ "$(signature "$1" LABEL)" = "$volume_label" ]; then
        echo mounted
    elif [ -n "$mounts" ]; then
        echo "taken is mounted at $mounts"
    elif mountpoint -q "$volume_mount"; then
        echo "taken is not the one that is mounted at $volume_mount"
    elif [ -n "$holders" ]; then
        echo "taken is held by ${holders% }"
    elif [ -n "$(signature "$1" PTTYPE)" ]; then
        echo "taken has a $(signature "$1" PTTYPE) partition table"
    elif [ "$(signature "$1" TYPE) $(signature "$1" LABEL)" = "ext4 $volume_label" ]; then
        echo ours
    elif ! found=$(wipefs --no-act --noheadings --output TYPE "$1" 2>&1); then
        echo "taken cannot be read: $found"
    elif [ -n "$found" ]; then
        echo "taken holds $(echo "$found" | sort -u | xargs)"
    # A dry run, which asks the kernel for the disk alone.
    elif ! said=$(mkfs.ext4 -n -q "$1" 2>&1 </dev/null); then
        echo "taken cannot be formatted: $(echo "$said" | tail -n 1)"
    elif ! cmp -s -n 1048576 "$1" /dev/zero; then
        echo unmarked
    else
        echo blank
    fi
}

report_volume() {
    device=$(find_volume "$1")
    state=$(volume_state "$device")
    echo "kud-node:volume=$state"
    case "$state" in
    mounted) [ -e "$volume_mount/etcd/member" ] ;;
    ours) debugfs -R 'stat etcd/member' "$device" 2>/dev/null | grep -q Inode ;;
    *) false ;;
    esac && echo kud-node:has=volume-data
    if grep -qs "$volume_mount" /etc/systemd/system/*.service.d/kud-etcd-volume.conf; then echo kud-node:has=volume-guard; fi
}
