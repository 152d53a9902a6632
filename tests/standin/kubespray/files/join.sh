# shellcheck shell=bash
# Joins the cluster.
read -ra words <<<"$JOIN"
"${words[@]}" --node-name "$NODE_NAME" --ignore-preflight-errors=all >&2
if [[ $UNTAINT == true ]]; then
	kubectl --kubeconfig /etc/kubernetes/admin.conf taint node "$NODE_NAME" node-role.kubernetes.io/control-plane-
fi
put "$JOINED" <<<yes
