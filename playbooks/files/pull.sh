#!/bin/sh
# Finishes the work of kubespray's download role, once the node has a runtime. pull.yml sets these first:
: "${kubeadm_from?}" "${kubeadm_to?}" "${list_command?}" "${pull_command?}" "${images?}"

# On the control plane, nothing but that role installs kubeadm.
if [ -n "$kubeadm_from" ] && ! cmp -s "$kubeadm_from" "$kubeadm_to"; then
    install -m 755 "$kubeadm_from" "$kubeadm_to" || exit
fi

# A node may have been given its images by hand, and reach no registry.
present=$(sh -c "$list_command" 2>/dev/null </dev/null)
for image in $images; do
    short=${image#docker.io/library/}
    case ",$present," in
    *",${short#docker.io/},"*) ;;
    *) echo "$image" ;;
    esac
done | xargs -r -n 1 -P 3 sh -c "$pull_command \"\$0\""
