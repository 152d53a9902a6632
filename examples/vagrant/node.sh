#!/bin/bash
# Readies a Vagrant node for kud: node.sh PUBLIC_KEY [VOLUME GIB FOLDER]...
set -euo pipefail

authorize() {
    local keys
    keys=$(getent passwd vagrant | cut -d: -f6)/.ssh/authorized_keys
    grep -qxF "$1" "$keys" || printf '\n%s\n' "$1" >>"$keys"
}

# A disk's name depends on the provider and on the order of probing, so it is found by its size.
blank_disk() {
    local disk bytes type status
    while read -r disk bytes type; do
        [[ $type == disk && $bytes == $(($1 << 30)) ]] || continue
        status=0
        blkid --probe "$disk" >/dev/null || status=$?
        if ((status == 2)); then # neither a file system nor a partition table
            echo "$disk"
            return
        fi
    done < <(lsblk --nodeps --noheadings --bytes --output PATH,SIZE,TYPE)
    return 1
}

mount_volume() {
    local name=$1 size=$2 folder=$3 label=kud-$1 disk
    if ! disk=$(blkid --label "$label"); then
        if ! disk=$(blank_disk "$size"); then
            echo "The volume $name has no blank disk of $size GiB. A volume that is new in pdf.yml needs a new node: destroy this one." >&2
            echo "With VirtualBox, Vagrant before 2.4 attaches disks only with VAGRANT_EXPERIMENTAL=disks." >&2
            exit 1
        fi
        mkfs.ext4 -q -L "$label" "$disk"
    fi
    mkdir -p "$folder"
    grep -q "^LABEL=$label " /etc/fstab || echo "LABEL=$label $folder ext4 noatime 0 2" | tee -a /etc/fstab
    mountpoint -q "$folder" || mount "$disk" "$folder"
}

authorize "$1"
shift
while (($# > 0)); do
    mount_volume "$1" "$2" "$3"
    shift 3
done
