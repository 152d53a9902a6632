#!/bin/bash
# Proves that NAME does its job. Exit with 77 to skip; the last line of output is the reason.
set -euo pipefail
# shellcheck source=/dev/null
source "$KUD_TEST_LIBRARY"

greeting=$(kubectl --namespace NAME get configmap NAME --output 'jsonpath={.data.greeting}')
[[ $greeting == hello ]] || fail "the greeting is '$greeting'"
