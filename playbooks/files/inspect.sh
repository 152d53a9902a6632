#!/bin/sh
# Prints what a machine is like, as "kud-node:NAME=VALUE" lines. It changes nothing but kud's lock.
# It follows volume.sh, lock.sh and modules.sh. Each argument is a question, NAME=VALUE, whose answer depends on the cluster's variables.
export LC_ALL=C
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

fact() {
    if [ -n "$2" ]; then printf 'kud-node:%s=%s\n' "$1" "$2"; fi
}

# A refused connection shows that the way is free, so no server is needed at the other end.
dial() {
    said=$(timeout 3 bash -c "exec 3<>\"/dev/tcp/\$0/\$1\"" "${1%:*}" "${1##*:}" 2>&1)
    case "$?:$said" in
    0:*) fact reach "$1 open" ;;
    124:*) fact reach "$1 timeout" ;;
    *refused*) fact reach "$1 refused" ;;
    *"No route"* | *unreachable* | *"not permitted"*) fact reach "$1 unreachable" ;;
    *resol* | *"not known"* | *"No address"*) fact reach "$1 unresolved" ;;
    esac
}

existing_parent() {
    if [ -e "$1" ]; then echo "$1"; else existing_parent "$(dirname "$1")"; fi
}

python_version() {
    "$1" -V 2>&1 | sed -n 's/^Python //p'
}

# The names are words without spaces. A system with neither tool gives no answer.
missing_packages() {
    if [ -s /var/lib/dpkg/status ]; then
        installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
        for name in $1; do echo "$installed" | grep -qxF "installed $name" || fact no-package "$name"; done
    elif command -v rpm >/dev/null; then
        for name in $1; do rpm -q --whatprovides "$name" >/dev/null 2>&1 || fact no-package "$name"; done
    fi
}

joined=
if [ -e /etc/kubernetes/kubelet.conf ]; then joined=yes; fi
dials=yes
interpreter=
for question in "$@"; do
    about=${question#*=}
    case "$question" in
    spare-joined=*) if [ -n "$joined" ] || systemctl is-active --quiet etcd.service 2>/dev/null; then dials=; fi ;;
    reach=*) if [ -n "$dials" ]; then dial "$about" & fi ;;
    ping=*) if [ -n "$dials" ] && command -v ping >/dev/null; then { ping -c 1 -W 3 "$about" >/dev/null 2>&1 || fact no-ping "$about"; } & fi ;;
    disk=*) fact free-mb "$(df -Pk "$(existing_parent "$about")" | awk 'NR == 2 { print int($4 / 1024) }')" ;;
    etcd-data=*) for entry in "$about"/*; do if [ -e "$entry" ]; then fact etcd-data "${entry##*/}"; fi; done ;;
    path=*) for entry in $about; do if [ -e "$entry" ]; then fact has "$about" && break; fi; done ;;
    packages=*) missing_packages "$about" ;;
    volume=*) report_volume "$about" ;;
    schedule=*)
        systemd-analyze calendar "$about" 2>/dev/null | grep -q 'Next elapse: .*[0-9]' || fact bad-schedule yes
        PATH=$KUD_BIN:$PATH command -v age >/dev/null || fact no-program age
        ;;
    lock=*) take_lock "$about" ;;
    python=*) interpreter=$about ;;
    esac
done

for candidate in ${interpreter:-python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 python3.8 python3 /usr/libexec/platform-python}; do
    if command -v "$candidate" >/dev/null; then
        fact python "$(python_version "$candidate")"
        break
    fi
done

fact joined "$joined"
fact machine-id "$(cat /etc/machine-id 2>/dev/null)"
fact os "$(sed -n 's/^ID=//p' /etc/os-release 2>/dev/null | tr -d "\"'")"
fact os-version "$(sed -n 's/^VERSION_ID=//p' /etc/os-release 2>/dev/null | tr -d "\"'")"
fact name "$(uname -n)"
fact boot-name "$(head -n 1 /etc/hostname 2>/dev/null)"
fact kernel "$(uname -r)"
fact cpus "$(nproc 2>/dev/null)"
fact memory-mb "$(awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo)"
fact cgroup "$(stat -fc %T /sys/fs/cgroup 2>/dev/null)"
fact cpu-policy "$(sed -n 's/.*"policyName":"\([a-z]*\)".*/\1/p' /var/lib/kubelet/cpu_manager_state 2>/dev/null)"
fact selinux "$(cat /sys/fs/selinux/enforce 2>/dev/null)"
fact nameserver "$(awk '$1 == "nameserver" { print $2; exit }' /etc/resolv.conf 2>/dev/null)"
ip -o address show 2>/dev/null | awk '{ sub("/.*", "", $4); print "kud-node:address=" $4 }'
# The same question as Ansible's, whose answer kubespray takes. No packet is sent.
fact default-address "$(ip -4 route get 8.8.8.8 2>/dev/null | sed -n 's/.* src \([^ ]*\).*/\1/p')"
ss -Hltnp 2>/dev/null | awk '{ split($6, owner, "\""); print "kud-node:listens=" $4 " " owner[2] }'

for unit in kubelet containerd docker crio etcd firewalld; do
    if systemctl is-active --quiet "$unit.service" 2>/dev/null; then fact active "$unit"; fi
done
for unit in docker.service crio.service; do
    if systemctl cat "$unit" >/dev/null 2>&1; then fact has "$unit"; fi
done
if grep -qs '^ENABLED=yes' /etc/ufw/ufw.conf; then fact active ufw; fi
if grep -qs '^vmw_vsock_vmci_transport ' /proc/modules; then fact has vmci; fi
# A device in /dev proves nothing: systemd makes it at boot, for a module that may be gone by now.
for module in vhost_vsock vhost_net; do
    device=$(echo "$module" | tr _ -)
    if { [ -e "/dev/$device" ] && grep -qsw "$device" /proc/misc; } || can_load "$module"; then fact has "$module"; fi
done
grep -qsw overlay /proc/filesystems || modprobe -n overlay >/dev/null 2>&1 || fact no-module overlay
[ -d /proc/sys/net/bridge ] || modprobe -n br_netfilter >/dev/null 2>&1 || fact no-module br_netfilter
fact swap "$(awk 'NR == 2 { print $1 }' /proc/swaps 2>/dev/null)"
for module in $(unloaded_kata_modules); do fact unloaded "$module"; done
for path in /run/systemd/system /dev/kvm /etc/etcd.env /etc/kubernetes/manifests/etcd.yaml /etc/kubernetes/manifests/kube-apiserver.yaml \
    /etc/kud/installer-defaults /run/ostree-booted /usr/bin/python /usr/bin/python3; do
    if [ -e "$path" ]; then fact has "$path"; fi
done
if [ -w /usr/bin ]; then fact has writable-usr; fi
for path in /etc/cni/net.d/*.conf*; do
    if [ -e "$path" ]; then fact has pod-network; fi
done

wait
# Last, so that it is close to the moment when the controller gets the answer.
trap 'fact clock "$(date +%s)"' EXIT
