#!/bin/sh
# Prints what the control plane and kube-proxy are to run with, and what they do run with. It changes nothing.
# kubespray rewrites kubeadm-config.yaml in every run, and gives it to no running component: kubeadm says what follows from it.
kubeadm_config=/etc/kubernetes/kubeadm-config.yaml
static_pods="kube-apiserver kube-controller-manager kube-scheduler"

say() { sed "s|^|kud:$1=|"; }

# kubeadm would copy the proxy variables of a login into the manifests.
kubeadm_phase() { env -i PATH="$PATH" KUBEADM_INIT_DRYRUN_DIR="$1" kubeadm init phase "$2" "$3" "$4" --config "$kubeadm_config"; }

# render_manifests FOLDER
render_manifests() { kubeadm_phase "$1" control-plane all --dry-run >"$1/said" 2>&1; }

# process_of COMPONENT prints its folder in /proc. A pod may run another cluster's, but not in the host's network.
process_of() {
    grep -lx "$(printf %.15s "$1")" /proc/[0-9]*/comm 2>/dev/null | while IFS= read -r comm; do
        if [ "$(readlink "${comm%/comm}/ns/net")" = "$(readlink /proc/self/ns/net)" ]; then echo "${comm%/comm}" && break; fi
    done
}

# changed_files PROCESS prints those of the paths on its input that were written or replaced after its start.
changed_files() {
    # The runtime makes this link as it starts the container. The kernel's own start time moves when the clock is set.
    started=$(stat -c %y "$1/root/dev/fd") || return 0
    sort -u | while IFS= read -r path; do
        if [ -n "$(find -L "$1/root$path" -maxdepth 0 -type f \( -newermt "$started" -o -links 0 \) 2>/dev/null)" ]; then echo "$path"; fi
    done
}

# settings_files PROCESS prints the files that its flags name, and those that these name. Credentials are left to `kud certs`.
settings_files() {
    tr '\0' '\n' <"$1/cmdline" | sed -n '/^--etcd-/d; /^--audit-log-path=/d; s/^--[a-z-]*=\(\/.*\)/\1/p' | while IFS= read -r path; do
        echo "$path"
        case "$path" in *.yaml | *.yml) grep -ohsE '/etc/kubernetes/[A-Za-z0-9_./-]+' "$1/root$path" ;; esac
    done | grep -vE '\.(crt|key|pub|conf)$'
}

report_static_pods() {
    render_manifests "$1" || { tail -n 3 "$1/said" | say unknown/kubeadm && return; }
    for component in $static_pods; do
        say "wanted/$component" <"$1/$component.yaml"
        say "present/$component" 2>/dev/null <"/etc/kubernetes/manifests/$component.yaml"
        process=$(process_of "$component")
        [ -n "$process" ] || continue
        tr '\0' '\n' <"$process/cmdline" | say "running/$component"
        files=$(settings_files "$process")
        echo "$files" | say "reads/$component"
        echo "$files" | changed_files "$process" | say "changed/$component"
    done
}

report_proxy_objects() {
    env -u https_proxy -u HTTPS_PROXY kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 5s -n kube-system \
        get configmap/kube-proxy daemonset/kube-proxy --ignore-not-found -o json >"$1/objects" 2>/dev/null || return 0
    { cat "$1/objects" && echo; } | say stored/kube-proxy
}

report_running_proxy() {
    process=$(process_of kube-proxy)
    [ -n "$process" ] || return 0
    file=/var/lib/kube-proxy/config.conf
    sha256sum <"$process/root$file" | cut -d ' ' -f 1 | say running/kube-proxy
    echo "$file" | changed_files "$process" | say changed/kube-proxy
}

report_components() (
    set +e
    PATH=${KUD_BIN:-/usr/local/bin}:/opt/bin:$PATH
    report_running_proxy
    [ -e "$kubeadm_config" ] && [ -e /etc/kubernetes/admin.conf ] || exit 0
    # An upgrade rewrites the file long before the components may have its version.
    written=$(sed -n 's/^kubernetesVersion: *"*v*\([0-9.]*\).*/\1/p' "$kubeadm_config" | head -n 1)
    if grep -hs '^ *image: .*/kube-apiserver:v' /etc/kubernetes/manifests/kube-apiserver.yaml | grep -qv ":v$written\$"; then
        echo "kud:unknown/kubeadm=$kubeadm_config is for Kubernetes $written, and the API server has another version"
        exit 0
    fi
    scratch=$(mktemp -d) || exit 1
    trap 'rm -rf "$scratch"' EXIT
    report_static_pods "$scratch" >"$scratch/1.out" &
    kubeadm_phase "$scratch" addon kube-proxy --print-manifest 2>/dev/null | say wanted/kube-proxy >"$scratch/2.out" &
    report_proxy_objects "$scratch" >"$scratch/3.out" &
    wait
    cat "$scratch"/*.out
)

case " $* " in *" components=yes "*) report_components ;; esac
