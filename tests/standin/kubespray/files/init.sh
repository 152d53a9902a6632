# shellcheck shell=bash
# Creates the cluster unless it exists, then prints the commands with which other nodes join it.
# As with kubespray, a living API server keeps the flags it was created with.
config=/etc/kubernetes/kubeadm-config.yaml

if [[ ! -f $JOINED ]]; then
	kubeadm config images pull --config "$config" >&2
	# Ignoring every check also lets an interrupted run be repeated.
	kubeadm init --config "$config" --ignore-preflight-errors=all >&2
	put "$JOINED" <<<yes
fi
join=$(kubeadm token create --print-join-command)
key=
if ((CONTROL_PLANES > 1)); then
	key=$(kubeadm init phase upload-certs --upload-certs --config "$config" | tail -n 1)
fi
printf '{"worker": "%s", "control_plane": "%s"}\n' "$join" "$join --control-plane --certificate-key $key"
