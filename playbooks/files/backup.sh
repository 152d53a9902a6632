#!/bin/sh
# Fills a private folder with this host's part of a backup. It follows etcd.sh.
# Usage: backup.sh FOLDER TAKE_SNAPSHOT
set -eu
umask 077
# Those of a run that was killed.
find /var/tmp -maxdepth 1 -name 'kud-backup.*' ! -path "$1" -exec rm -rf {} +

if [ "$2" = true ]; then etcd_client --command-timeout=30m snapshot save "$1/snapshot.db"; fi
cd /
for path in etc/kubernetes/ssl etc/kubernetes/pki etc/kubernetes/*.conf etc/kubernetes/kubeadm-config.yaml etc/ssl/etcd etc/etcd.env; do
    if [ -e "$path" ]; then echo "$path"; fi
done | tar --create --file "$1/pki.tar" --files-from -
chown --reference "$1" "$1"/*
