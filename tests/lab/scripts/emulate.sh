#!/bin/bash
# Becomes the QEMU of an emulated node, and makes its disk first if it has none. It needs a mount namespace of its own.
# Usage: emulate.sh HOST_DIR MACHINE TAP
set -euo pipefail
dir=$1 machine=$2 tap=$3 root=$1/root
umask 022

if (($$ != 1)); then
	echo "emulate.sh would change this machine's mounts: use \`lab up\`" >&2
	exit 1
fi

if [[ ! -e $dir/disk.raw ]]; then
	mount --make-rprivate /
	mkdir -p "$root" "$dir/work"
	mount -t overlay overlay -o "lowerdir=$machine/root,upperdir=$dir/upper,workdir=$dir/work" "$root"
	bash "$(dirname "$0")/logins.sh" "$dir" "$root"
	mke2fs -q -t ext4 -E lazy_itable_init=0 -d "$root" "$dir/disk.raw" 20G
	umount "$root"
fi

# The options spare an emulated processor what it is slowest at, and give it time for the rest.
options=(
	console=ttyS0 quiet net.ifnames=0 mitigations=off tsc=reliable cryptomgr.notests nokaslr
	systemd.default_timeout_start_sec=600 systemd.default_device_timeout_sec=600
)
# The emulated processor has AMD's virtualization whatever the machine has, so the node gets a /dev/kvm.
exec qemu-system-x86_64 -accel tcg -cpu max -machine q35 -smp 1 -m 4096 -nodefaults -display none -serial stdio \
	-kernel "$machine/kernel" -initrd "$machine/initrd" -append "${options[*]}" \
	-drive "file=$dir/disk.raw,format=raw,if=virtio,cache=unsafe" -device virtio-rng-pci \
	-netdev "tap,id=lab,ifname=$tap,script=no,downscript=no" -device virtio-net-pci,netdev=lab,romfile=
