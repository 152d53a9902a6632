#!/bin/sh
# Changes a node with a way back. It follows kubernetes.sh, etcd.sh, components.sh, restart.sh and applied.sh.
# Usage: change.sh COMMAND [KEY=VALUE]...
#   begin     saves the managed files and each save=PATH. After watchdog=SECONDS, the node undoes a change that is still open.
#             With unknown=yes, anything may restart.
#   activate  checks each "expect=DIGEST PATH", restarts each restart=COMPONENT, and undoes all if one does not come back.
#             Before that it puts back the copy of each restore=PATH, and deletes each remove=PATH. It deletes each
#             discard=PATH while the kubelet is down. Each track=PATH is managed from then on, and each untrack=PATH is not.
#   whole     does both.
#   abandon   undoes a change that is open, and undo also one that has ended.
# shellcheck disable=SC2154 # the scripts before it set them
command=$1
shift
arguments=$(printf '%s\n' "$@")
given() { printf '%s\n' "$arguments" | sed -n "s/^$1=//p"; }
restarts() { given restart | grep -qxF "$1"; }
before() { sed -n "s/^$1 //p" "$undo/instances"; }
same() { if [ -e "$1" ] || [ -e "$2" ]; then cmp -s "$1" "$2"; fi; }

# The others must carry the cluster while this member is away. One that is down itself has nothing to lose.
guard_quorum() {
    [ -e /etc/etcd.env ] && serves etcd >/dev/null 2>&1 || return 0
    await 30 etcd_client --command-timeout=3s endpoint health --cluster ||
        fail "another member of etcd is down, so this one is not restarted. Bring that one back first"
}

begin() {
    [ ! -e "$undo/open" ] || fail "an earlier change of this host has not ended. Run kud apply again"
    if restarts etcd || [ -n "$(given unknown)" ]; then guard_quorum; fi
    rm -rf "$undo"
    install -d -m 700 "$undo"
    { files_in "$applied" && given save && given discard && for name in $components; do manifest_of "$name"; done; } |
        sort -u | while IFS= read -r path; do [ -d "$path" ] || echo "$path"; done >"$undo/paths"
    while IFS= read -r path; do
        if [ -f "$path" ]; then put "$path" "$undo/files$path"; fi
    done <"$undo/paths"
    if [ -d "$applied" ]; then cp -a "$applied" "$undo/applied"; fi
    for name in $(present); do echo "$name $(instance "$name")"; done >"$undo/instances"
    runtime_conditions >"$undo/conditions"
    # All of this script, which sh has as its third argument. It must run also when kud is gone.
    sed -z -n 3p "/proc/$$/cmdline" | tr -d '\0' >"$undo/script"
    touch "$undo/open"
    sync -f "$undo"
    # One of kubespray's handlers may restart the kubelet.
    if [ -n "$(given unknown)" ]; then given discard | xargs -r -d '\n' rm -f; fi
    if [ -n "$(given watchdog)" ]; then
        systemd-run --quiet --collect --unit kud-undo --on-active "$(given watchdog)" --setenv "KUD_BIN=$KUD_BIN" /bin/sh "$undo/script" abandon ||
            true # the next run of kud undoes it then
    fi
}

close() {
    systemctl stop kud-undo.timer 2>/dev/null || true
    rm -f "$undo/open"
}

has_new_manifest() { ! is_service "$1" && ! same "$undo/files$(manifest_of "$1")" "$(manifest_of "$1")"; }

# is_disturbed COMPONENT succeeds if it has been restarted since the change began, or is about to be.
is_disturbed() { [ "$(instance "$1")" != "$(before "$1")" ] || has_new_manifest "$1"; }

reads_restored() { process=$(process_of "$1") && [ -n "$process" ] && settings_files "$process" | grep -qxFf "$undo/restored"; }

# roll_back prints what has become of the host.
roll_back() {
    disturbed='' replaced='' broken=''
    for name in $(present); do
        if is_disturbed "$name"; then disturbed="$disturbed $name"; fi
        if has_new_manifest "$name"; then replaced="$replaced $name"; fi
    done
    running=$(for name in $disturbed; do echo "$name $(instance "$name")"; done)
    : >"$undo/restored"
    # It would write its state again.
    case "$disturbed" in *kubelet*) systemctl stop kubelet ;; esac
    while IFS= read -r path; do
        if same "$undo/files$path" "$path"; then continue; fi
        echo "$path" >>"$undo/restored"
        if [ -f "$undo/files$path" ]; then put "$undo/files$path" "$path"; else rm -f "$path"; fi
    done <"$undo/paths"
    if [ -d "$undo/applied" ]; then rm -rf "$applied" && cp -a "$undo/applied" "$applied"; fi
    systemctl daemon-reload
    for name in $disturbed; do
        # One that did not run before is left as it was found.
        [ -n "$(before "$name")" ] || continue
        old=$(echo "$running" | sed -n "s/^$name //p")
        if is_service "$name"; then
            restart_service "$name"
            said=$(await_service "$name" 120) || broken="$broken $name: $said"
        elif [ -e "$(manifest_of "$name")" ]; then
            case "$replaced " in
            *" $name "*) [ "$old" != "$(before "$name")" ] || old= ;;
            *) if reads_restored "$name"; then stop_container "$old"; else old=; fi ;;
            esac
            said=$(await_pod "$name" "$old" 99) || broken="$broken $name: $said"
        fi
    done
    close
    if [ -n "$broken" ]; then echo "The host has its old files again, and is still not healthy:$broken" && return 1; fi
    echo "The host has its old files again, and is healthy."
}

give_up() {
    echo "$*"
    roll_back || true
    exit 1
}

# The node's own condition would show that only seconds later.
lost_conditions() { runtime_conditions >"$undo/conditions-now" && { grep -vxFf "$undo/conditions-now" "$undo/conditions" || true; }; }
keeps_conditions() { [ -z "$(lost_conditions)" ]; }

renew_service() {
    # One of kubespray's handlers may have been first.
    if restarts "$1" && { [ "$(instance "$1")" = "$(before "$1")" ] || [ "$(property "$1" SubState)" != running ] || [ -n "$(given discard)" ]; }; then
        if [ "$1" = kubelet ]; then
            echo "kud:kubelet-start=$(date +%s)"
            if [ -n "$(given discard)" ]; then systemctl stop kubelet && given discard | xargs -d '\n' rm -f; fi
        fi
        restart_service "$1"
    fi
    await_service "$1" 120 >"$undo/why" || give_up "$1 does not start with its new settings: $(cat "$undo/why")"
    await 60 keeps_conditions || give_up "with its new settings, $1 leaves the runtime without $(lost_conditions)"
}

# replace_pod COMPONENT notes the container that is to go.
replace_pod() {
    manifest=$(manifest_of "$1") old=$(before "$1")
    if restarts "$1" && [ -e "$undo/rendered/$1.yaml" ] && ! cmp -s "$undo/rendered/$1.yaml" "$manifest"; then
        old=$(instance "$1")
        put "$undo/rendered/$1.yaml" "$manifest"
        if [ "$1" = kube-apiserver ]; then sleep 1 && stop_container "$old"; fi
    elif restarts "$1" && ! is_disturbed "$1"; then
        stop_container "$old"
    fi
    echo "$old" >"$undo/old-$1"
}

await_replacement() {
    await_pod "$1" "$(cat "$undo/old-$1")" 2 >"$undo/why" || give_up "$1 does not start with its new settings: $(cat "$undo/why")"
}

activate() {
    [ -e "$undo/open" ] || give_up "kubespray has taken so long that the host has given the change up"
    given restore | while IFS= read -r path; do put "$applied$path" "$path"; done
    given remove | xargs -r -d '\n' rm -f
    unexpected=$(given expect | while read -r sum path; do [ "$(digest "$path")" = "$sum" ] || echo "$path"; done)
    [ -z "$unexpected" ] ||
        give_up "kubespray has written something else than the diff showed to $unexpected. To have that, run kud apply --from kubespray"
    if given restart | grep -qxE 'kube-(apiserver|controller-manager|scheduler)'; then
        mkdir "$undo/rendered"
        render_manifests "$undo/rendered" || give_up "kubeadm rejects its configuration: $(tail -n 3 "$undo/rendered/said")"
    fi
    if { given save && given restore && given remove; } | grep -q '^/etc/systemd/'; then systemctl daemon-reload; fi
    followers=
    for name in $({ present && given restart; } | awk '!seen[$0]++'); do
        restarts "$name" || is_disturbed "$name" || continue
        if is_service "$name"; then renew_service "$name"; else replace_pod "$name"; fi
        # Nothing needs these two, and the kubelet takes ten seconds or more for each.
        case "$name" in kube-controller-manager | kube-scheduler) followers="$followers $name" ;; *) is_service "$name" || await_replacement "$name" ;; esac
        echo "kud:restarted=$name"
    done
    for name in $followers; do await_replacement "$name"; done
    if [ -d "$applied" ]; then
        # An edit by hand that this change has left alone stays one.
        { files_in "$applied" | while IFS= read -r path; do same "$undo/files$path" "$path" || echo "$path"; done && given track; } |
            while IFS= read -r path; do
                if [ -f "$path" ]; then put "$path" "$applied$path"; else rm -f "$applied$path"; fi
            done
        given untrack | while IFS= read -r path; do rm -f "$applied$path"; done
    fi
    close
    echo kud:changed=yes
}

# detached COMMAND runs it in a session of its own, which neither a lost connection nor a killed kud ends.
detached() {
    status=0
    setsid --wait sh "$undo/script" "$@" >"$undo/$1.log" 2>&1 </dev/null || status=$?
    cat "$undo/$1.log"
    exit "$status"
}

case "$command" in
begin) begin ;;
whole)
    begin
    detached locked-activate "$@"
    ;;
activate | undo) detached "locked-$command" "$@" ;;
abandon) if [ -e "$undo/open" ]; then detached locked-abandon; fi ;;
locked-*)
    exec 8>/run/kud-change.lock
    flock 8
    case "$command" in
    locked-activate) activate ;;
    locked-undo) roll_back ;;
    locked-abandon) if [ -e "$undo/open" ]; then echo kud:undone=yes && roll_back; fi ;;
    esac
    ;;
esac
