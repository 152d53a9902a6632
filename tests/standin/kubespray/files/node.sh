# shellcheck shell=bash
# Installs containerd and kubelet. Prints "unjoined" on a node that is in no cluster yet.
sysctl --quiet net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1

fetch "$CONTAINERD" /usr/local/bin --strip-components=1
fetch "$RUNC" /usr/local/bin/runc
fetch "$CNI" /opt/cni/bin
fetch "$CRICTL" /usr/local/bin
put /etc/crictl.yaml <<<"runtime-endpoint: unix:///var/run/containerd/containerd.sock"
put /etc/containerd/config.toml <<<"$CONTAINERD_CONFIG"
put "/etc/containerd/certs.d/$REGISTRY/hosts.toml" <<<"[host.\"http://$REGISTRY\"]"
put /etc/systemd/system/containerd.service <<'UNIT'
[Service]
Type=notify
ExecStart=/usr/local/bin/containerd
Delegate=yes
KillMode=process
TasksMax=infinity
Restart=always

[Install]
WantedBy=multi-user.target
UNIT
converge containerd

fetch "$KUBEADM" /usr/local/bin/kubeadm
fetch "$KUBECTL" /usr/local/bin/kubectl
fetch "$KUBELET" /usr/local/bin/kubelet
put /etc/kubernetes/kubelet-config.yaml <<<"$KUBELET_CONFIG"
put /etc/kubernetes/kubelet.env <<<"KUBELET_CLOUDPROVIDER=${CLOUD_PROVIDER:+--cloud-provider=$CLOUD_PROVIDER}"
put /etc/systemd/system/kubelet.service <<UNIT
[Unit]
After=containerd.service
StartLimitIntervalSec=0

[Service]
EnvironmentFile=/etc/kubernetes/kubelet.env
ExecStart=/usr/local/bin/kubelet --config=/etc/kubernetes/kubelet-config.yaml \\
  --kubeconfig=/etc/kubernetes/kubelet.conf --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \\
  --hostname-override=$NODE_NAME --node-ip=$NODE_ADDRESS \$KUBELET_CLOUDPROVIDER
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
UNIT
# In subshells, since a change to these is no reason to restart kubelet.
[[ -z $KUBEADM_CONFIG ]] || (put /etc/kubernetes/kubeadm-config.yaml <<<"$KUBEADM_CONFIG")
[[ -z $GIVEN_VARIABLES ]] || (put /etc/kubernetes/standin-vars.json <<<"$GIVEN_VARIABLES")

if [[ -f $JOINED ]]; then
	converge kubelet
else
	systemctl daemon-reload
	systemctl enable --quiet kubelet
	echo unjoined
fi
