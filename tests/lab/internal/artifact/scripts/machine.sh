#!/bin/bash
# Builds what an emulated node boots: DIR/kernel, DIR/initrd, and DIR/root, a copy of ROOTFS that is fit for a kernel of its own.
# Usage: machine.sh DIR ROOTFS
set -euo pipefail
umask 022
dir=$1 root=$1/root scratch=$1.scratch
mkdir "$dir" "$scratch"
cp -a "$2" "$root"

# The kernel is only unpacked: its package would build a large initrd, which takes minutes to boot.
# shellcheck disable=SC2016 # mmdebstrap's shell expands these
fetch='cd "$SCRATCH" && export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" &&
	apt-get download busybox-static "$(apt-cache depends linux-image-amd64 | sed -n "s/.*Depends: //p")"'
rm -r "${root:?}"/dev/* "$root/etc/apt/sources.list"
find "$root/etc/systemd/system" -maxdepth 1 -lname /dev/null -not -name '*.timer' -not -name '*getty*' -delete
SCRATCH=$scratch mmdebstrap --mode=root --variant=custom --skip=check/empty --include=udev,firewalld,ufw --customize-hook="$fetch" trixie "$root"
: >"$root/etc/apt/sources.list"
: >"$root/etc/machine-id"
systemctl --root "$root" disable firewalld
systemctl --root "$root" enable systemd-networkd

for deb in "$scratch"/*.deb; do dpkg-deb --extract "$deb" "$scratch"; done
mv "$scratch"/boot/vmlinuz-* "$dir/kernel"
# kubeadm reads it.
mv "$scratch"/boot/config-* "$root/boot/"
mv "$scratch"/usr/lib/modules/* "$root/usr/lib/modules/"
release=$(ls "$root/usr/lib/modules")
chroot "$root" depmod "$release"

initrd=$scratch/initrd
mkdir -p "$initrd"/{dev,root}
cp "$scratch/usr/bin/busybox" "$initrd/"
{
	echo '#!/busybox sh'
	chroot "$root" modprobe --set-version "$release" --show-depends --all virtio_pci virtio_blk crc32c_generic ext4 |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
		"$initrd/busybox" xzcat "$root$module" >"$initrd/$(basename "$module" .xz)"
		echo "/busybox insmod /$(basename "$module" .xz)"
	done
	echo '/busybox mount -t devtmpfs dev /dev'
	echo 'until /busybox mount -t ext4 /dev/vda /root; do /busybox sleep 1; done'
	echo 'exec /busybox switch_root /root /usr/lib/systemd/systemd'
} | install -m 755 /dev/stdin "$initrd/init"
(cd "$initrd" && find . | ./busybox cpio -o -H newc) >"$dir/initrd"
