#!/bin/sh
# Loads the kernel modules that Kata needs, now and on each boot. It follows modules.sh.
# shellcheck disable=SC2154 # modules.sh sets them
set -eu
loaded=
rm -f "$refused_modules_file"
for module in $(kata_modules); do
    if said=$(modprobe "$module" 2>&1); then
        loaded="$loaded $module"
    else
        echo "$module" >>"$refused_modules_file"
        echo "kud:refused=$module: $said"
    fi
done
[ -n "$loaded" ] || exit 0

mkdir -p "${kata_modules_file%/*}"
# shellcheck disable=SC2086 # one name on each line
printf '%s\n' '# Kata Containers needs these. kud writes this file.' $loaded >"$kata_modules_file"
