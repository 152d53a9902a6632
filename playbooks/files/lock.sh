#!/bin/sh
# Keeps two controllers apart. The lock is one line: when it ends by the node's uptime, its token, and its owner.
lock=/run/kud.lock

# take_lock "SECONDS TOKEN OWNER" [TOKEN_TO_REPLACE] also serves as the heartbeat, and with 0 seconds as the release.
# shellcheck disable=SC2094 # the file is its own flock
take_lock() {
    (
        flock 9
        now=$(cut -d. -f1 /proc/uptime)
        mine=${1#* }
        read -r end token owner <"$lock"
        if [ "${end:-0}" -gt "$now" ] && [ "$token" != "${mine%% *}" ] && [ "$token" != "${2:-}" ]; then
            echo "kud:locked=$((end - now)) $token $owner"
        else
            printf '%s %s\n' "$((now + ${1%% *}))" "$mine" >"$lock"
        fi
    ) 9>>"$lock"
}
