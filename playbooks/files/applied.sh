#!/bin/sh
# A node keeps a copy of each managed file as kud last left it, so that an edit by hand shows without kubespray.
applied=/etc/kud/applied
# This holds what a change has replaced. It has the file "open" until the change has ended, one way or the other.
undo=/etc/kud/undo

# files_in FOLDER prints the paths that a copy of the root has.
files_in() { if [ -d "$1" ]; then find "$1" -type f -printf '/%P\n'; fi; }

# put SOURCE TARGET replaces a file at once. The kubelet passes over a manifest whose name starts with a dot.
put() {
    draft=${2%/*}/.kud-draft
    mkdir -p "${2%/*}" && cp -p "$1" "$draft" && mv "$draft" "$2"
}

digest() { if [ -f "$1" ]; then sha256sum <"$1" | cut -d ' ' -f 1; else echo gone; fi; }

report_edits() {
    if [ -e "$undo/open" ]; then echo kud:change/open=yes; fi
    files_in "$applied" | while IFS= read -r path; do
        echo "kud:files/recorded=$path"
        cmp -s "$applied$path" "$path" || echo "kud:files/edited=$(digest "$path") $path"
    done
}

case " $* " in *" components=yes "*) report_edits ;; esac
