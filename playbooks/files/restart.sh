#!/bin/sh
# Restarts a node's services and static pods, and waits until they serve. It follows kubernetes.sh and etcd.sh.
# shellcheck disable=SC2154 # kubernetes.sh sets them
services="containerd crio docker cri-dockerd etcd etcd-events kubelet"

is_service() { case " $services " in *" $1 "*) ;; *) return 1 ;; esac }

manifest_of() { if [ -e "$manifests/$1.yml" ]; then echo "$manifests/$1.yml"; else echo "$manifests/$1.yaml"; fi; }

# present prints the node's components, in the order in which they restart.
present() {
    for name in $services; do
        if [ -e "/etc/systemd/system/$name.service" ]; then echo "$name"; fi
    done
    for name in nginx-proxy haproxy kube-vip $components; do
        if [ -e "$(manifest_of "$name")" ]; then echo "$name"; fi
    done
}

property() { systemctl show --value --property "$2" "$1.service"; }

# instance COMPONENT prints what tells one start of it from the next.
instance() { if is_service "$1"; then property "$1" InvocationID; else container "$1" 2>/dev/null || true; fi; }

kubelet_setting() { sed -n "s/^$1: *//p" /etc/kubernetes/kubelet-config.yaml | tail -n 1 | tr -d "\"'"; }

serves() {
    case "$1" in
    kubelet)
        port=$(kubelet_setting healthzPort) address=$(kubelet_setting healthzBindAddress)
        case "$address" in "" | :: | 0.0.0.0) address=127.0.0.1 ;; *:*) address="[$address]" ;; esac
        [ "$port" = 0 ] || curl --fail --silent --noproxy '*' --max-time 5 "http://$address:${port:-10248}/healthz"
        ;;
    containerd | crio | cri-dockerd) crictl version ;;
    etcd) etcd_client --command-timeout=3s endpoint health ;;
    kube-apiserver) ask "$1" /readyz ;;
    kube-controller-manager | kube-scheduler) ask "$1" /healthz ;;
    nginx-proxy | haproxy) balances ;;
    esac
}

# runtime_conditions prints those of the two that hold.
runtime_conditions() {
    crictl info -o go-template --template '{{range .status.conditions}}{{if .status}}{{.type}} {{end}}{{end}}' 2>/dev/null |
        grep -oE 'RuntimeReady|NetworkReady' || true
}

# Any answer of an API server shows that the node's load balancer leads to one.
balances() {
    server=$(sed -n 's/^ *server: *//p' /etc/kubernetes/kubelet.conf | head -n 1)
    curl --silent --insecure --noproxy '*' --max-time 5 "$server/livez"
}

# last_words picks the cause of an exit from a log.
last_words() {
    log=$(tail -n 200)
    { printf '%s\n' "$log" | grep -E '^(Error|panic|F[0-9]{4} )|command failed|"level":"(fatal|panic)"|level=fatal' ||
        printf '%s\n' "$log" | tail -n 3; } | tail -n 3 | uniq | cut -c 1-500
}

# await_service NAME SECONDS prints why it does not serve, and then fails. A kubelet may answer just before it gives up.
await_service() {
    deadline=$(($(date +%s) + $2)) first=$(instance "$1") answers=0
    while [ "$answers" -lt 4 ]; do
        case "$(property "$1" SubState):$(instance "$1")" in
        "running:$first") if serves "$1" >/dev/null 2>&1; then answers=$((answers + 1)); fi ;;
        start*:"$first") ;;
        *) deadline=0 ;;
        esac
        if [ "$(date +%s)" -ge "$deadline" ]; then
            journalctl --quiet --output cat --lines 200 "_SYSTEMD_INVOCATION_ID=$first" "_SYSTEMD_UNIT=$1.service" | last_words | grep . ||
                systemctl status --no-pager --lines 3 "$1.service" 2>&1 | tail -n 3
            return 1
        fi
        sleep 0.3
    done
}

restart_service() {
    systemctl reset-failed "$1.service" 2>/dev/null || true
    timeout 180 systemctl restart "$1.service" >/dev/null 2>&1 || true # the wait tells
}

latest() { crictl ps --all --quiet --latest --name "^$1\$" 2>/dev/null || true; }

# await_pod NAME OLD_CONTAINER MOST_EXITS prints why no other container of it serves, and then fails.
# The kubelet holds a container that keeps crashing back for up to five minutes.
await_pod() {
    deadline=$(($(date +%s) + 330)) exited=" $(latest "$1") " exits=0 said=
    until now=$(instance "$1") && [ -n "$now" ] && [ "$now" != "$2" ] && serves "$1" >/dev/null 2>&1; do
        last=$(latest "$1")
        case "$exited" in *" $last "*) ;; *)
            if [ -n "$last" ] && [ -n "$(crictl ps --all --quiet --state exited --id "$last" 2>/dev/null)" ]; then
                exited="$exited$last " exits=$((exits + 1)) said=$(crictl logs --tail 200 "$last" 2>&1 | last_words)
            fi
            ;;
        esac
        if [ "$exits" -ge "$3" ] || [ "$(date +%s)" -ge "$deadline" ]; then
            echo "${said:-$(crictl logs --tail 200 "$last" 2>&1 | last_words)}"
            return 1
        fi
        sleep 0.5
    done
}

# The API server would serve its open watches for as long as it may, with its port closed.
stop_container() { if [ -n "$1" ]; then crictl stop --timeout 3 "$1" >/dev/null 2>&1 || true; fi; }
