#!/bin/sh
# Goes before a run of kubespray that writes these folders. It follows registries.sh.
# Usage: mirror.sh FOLDER...
set -eu
keep_registries "$@"
