#!/bin/sh
# Prints files and their copies. It changes nothing, and follows applied.sh and components.sh.
# Usage: read.sh [kubeadm] PATH... <["PATH BASE64"]...
# With "kubeadm", it also reports on the components as if kubeadm had the files of the input or, without any, the copies.
# shellcheck disable=SC2154 # applied.sh and components.sh set them
encoded() { if [ -f "$1" ]; then head -c 4000000 "$1" | base64 -w 0; else printf -; fi; }

for path in "$@"; do
    case "$path" in /*) echo "kud:file=$(encoded "$path") $(encoded "$applied$path") $path" ;; esac
done
[ "${1:-}" = kubeadm ] || exit 0

root=$(mktemp -d) || exit 1
trap 'rm -rf "$root"' EXIT
while IFS= read -r line; do
    [ -n "$line" ] || continue
    mkdir -p "$(dirname "$root${line% *}")" && echo "${line##* }" | base64 -d >"$root${line% *}"
done
[ -e "$root$kubeadm_config" ] || cp -r "$applied/." "$root"
kubeadm_config=$root$kubeadm_config
sed -i "s|^\( *directory: \)/|\1$root/|" "$kubeadm_config"
sed -n 's/^ *directory: //p' "$kubeadm_config" | xargs -r mkdir -p
report_components
