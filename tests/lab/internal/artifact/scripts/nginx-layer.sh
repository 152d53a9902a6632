#!/bin/bash
# Builds the layer with Debian's nginx, for kubespray's local load balancer.
# Usage: nginx-layer.sh TARFILE
set -euo pipefail
umask 022
root=$1.root

mmdebstrap --mode=root --variant=extract --include=nginx,libnginx-mod-stream trixie "$root"
install -d "$root/var/lib/nginx" "$root/var/log/nginx"
tar -C "$root" -cf "$1" ./usr/sbin/nginx ./usr/lib/nginx ./usr/lib/x86_64-linux-gnu ./var/lib/nginx ./var/log/nginx
