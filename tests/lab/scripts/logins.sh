#!/bin/bash
# Gives a new host its host key, and its users their key and password.
# Usage: logins.sh HOST_DIR ROOT
set -euo pipefail
dir=$1 root=$2

chroot "$root" ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
chroot "$root" chpasswd <"$dir/passwords"
for user in kud guarded; do
	install -D -m 600 "$dir/authorized_keys" "$root/home/$user/.ssh/authorized_keys"
	chroot "$root" chown -R "$user:" "/home/$user/.ssh"
done
