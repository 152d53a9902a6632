#!/bin/bash
# Stands in, under each name below, for a node whose disks are the files in $NODE/disks.
set -eu
case ${0##*/} in
getent) echo "vagrant:x:1000:1000::$NODE/home:/bin/bash" ;;
lsblk) "$REAL/stat" -c '%n %s disk' "$NODE"/disks/* ;;
blkid)
    [[ $1 == --label ]] || exec "$REAL/blkid" "$@"
    "$REAL/blkid" --cache-file /dev/null --match-token "LABEL=$2" --output device "$NODE"/disks/*
    ;;
grep | tee) exec "$REAL/${0##*/}" "${@/#\/etc\/fstab/$NODE/fstab}" ;;
mountpoint) "$REAL/grep" -q " $2\$" "$NODE/mounts" ;;
mount) echo "${1##*/} $2" >>"$NODE/mounts" ;;
esac
