#!/bin/sh
# What inspect.sh and load.sh know of the kernel modules that Kata needs.
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
kata_modules_file=/etc/modules-load.d/kud-kata.conf
# A module that would not load is no reason to run again before the next boot.
refused_modules_file=/run/kud-refused-modules

can_load() {
    modprobe --dry-run "$1" >/dev/null 2>&1 && ! grep -qsx "$1" "$refused_modules_file"
}

# Prints those that this kernel has. With a name that it lacks, systemd-modules-load would fail on each boot.
kata_modules() {
    for module in $(sed -n '/^flags.* vmx/ { s/.*/kvm_intel/p; q; }; /^flags.* svm\( \|$\)/ { s/.*/kvm_amd/p; q; }' /proc/cpuinfo) vhost_vsock vhost_net; do
        if can_load "$module"; then echo "$module"; fi
    done
}

# Prints those that are not loaded now, or would not be after a reboot.
unloaded_kata_modules() {
    for module in $(kata_modules); do
        if modprobe --dry-run --first-time "$module" >/dev/null 2>&1 || ! grep -qsx "$module" "$kata_modules_file"; then echo "$module"; fi
    done
}
