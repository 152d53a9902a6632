#!/bin/sh
# The real kud, but for apply: there are no nodes.
echo "kud $1" >>"$CALLS"
if [ "$1" = apply ]; then
    shift
    RUN_AS_KUD=1 "$REAL_KUD" plan -o json "$@" >"$CALLS.plan"
    exit "${APPLY_STATUS:-0}"
fi
RUN_AS_KUD=1 exec "$REAL_KUD" "$@"
