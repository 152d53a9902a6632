#!/bin/sh
# Takes another host out of etcd. It follows kubernetes.sh and etcd.sh.
# Usage: leave.sh MEMBER_ID
is_out() {
    members=$(etcd_client member list) || return 1
    case "$members" in *"$1, "*) etcd_client member remove "$1" ;; esac
}

# etcd refuses while its quorum is at risk, and for some seconds after any change.
await 60 is_out "$1" || is_out "$1" 2>&1 || fail "etcd keeps the member $1"
