#!/bin/bash
# Builds the layer under every image that the lab assembles: libc, a shell, and the tools kube-proxy calls.
# Usage: base-layer.sh TARFILE
set -euo pipefail
umask 022
root=$1.root

mmdebstrap --mode=root --variant=extract --include=libc6,iptables,nftables,conntrack,busybox trixie "$root"
rm -rf "${root:?}"/{dev,var,etc/apt,etc/hostname,etc/resolv.conf,usr/share/{doc,man,locale}}

# Extraction runs no maintainer script, so the links that those make are missing.
for dir in bin sbin lib lib64; do
	[[ -e $root/$dir ]] || ln -s "usr/$dir" "$root/$dir"
done
for tool in {iptables,ip6tables}{,-save,-restore}; do
	ln -sf xtables-nft-multi "$root/usr/sbin/$tool"
done
for applet in $(chroot "$root" /usr/bin/busybox --list); do
	[[ -e $root/usr/bin/$applet || -e $root/usr/sbin/$applet ]] || ln -s busybox "$root/usr/bin/$applet"
done

install -d -m 1777 "$root/tmp"
install -d "$root/run" "$root/var"
ln -s /run "$root/var/run"
printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$root/etc/passwd"
printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
chmod 755 "$root"
tar -C "$root" -cf "$1" .
