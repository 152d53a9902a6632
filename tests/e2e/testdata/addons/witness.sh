#!/bin/bash
# Records the class that a plain pod gets while the tests run. With WITNESS_WAITS
# it then stays until it is stopped, or until that file appears.
set -euo pipefail

kubectl run witness --image none --dry-run=server --output 'jsonpath={.spec.runtimeClassName}' >"$HOME/class.tmp"
echo $$ >"$HOME/witness.pid"
mv "$HOME/class.tmp" "$HOME/class"
until [[ -z ${WITNESS_WAITS:-} || -e $WITNESS_WAITS ]]; do sleep 0.2; done
