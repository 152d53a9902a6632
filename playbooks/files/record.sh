#!/bin/sh
# Takes the copies of the managed files. It follows applied.sh.
# Usage: record.sh [input] [PATH | "except=DIGEST PATH"]... <["PATH BASE64"]...
# The paths add to those that have a copy. An edit that is excepted stays one, and the input has copies that differ from the files.
# shellcheck disable=SC2154 # applied.sh sets it
set -eu
arguments=$(printf '%s\n' "$@")
is_given() { printf '%s\n' "$arguments" | grep -qxF -- "$1"; }

# A copy that is half made would pass for a whole one.
next=$applied.next
rm -rf "$next"
install -d -m 700 "$next"
{ files_in "$applied" && printf '%s\n' "$@" | grep '^/'; } | sort -u | while IFS= read -r path; do
    if [ -f "$applied$path" ] && is_given "except=$(digest "$path") $path"; then
        put "$applied$path" "$next$path"
    elif [ -f "$path" ]; then
        put "$path" "$next$path"
    fi
done
if is_given input; then
    while IFS= read -r line; do
        if [ -f "$next${line% *}" ]; then echo "${line##* }" | base64 -d >"$next${line% *}"; fi
    done
fi
rm -rf "$applied"
mv "$next" "$applied"
