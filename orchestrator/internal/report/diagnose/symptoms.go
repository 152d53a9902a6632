package diagnose

var controllerSymptoms = []symptom{
	{`Ansible must be between ([\d.]+) and ([\d.]+)`, "This kubespray needs ansible-core from ${1} to below ${2}.",
		"Unset KUD_ANSIBLE_DIR, or install the checkout's requirements.txt there."},
	{`(could not load|couldn't resolve|no filter named|unable to load).{0,80}(ansible\.(utils|posix|netcommon)|community\.|kubernetes\.core|ipaddr|json_query)` +
		`|(netaddr|jmespath).{0,80}(not present|install|missing)|(install|import|No module named).{0,80}(netaddr|jmespath)`,
		"Ansible lacks a collection or a Python library.", "Unset KUD_ANSIBLE_DIR, or install kubespray's requirements.txt into that Ansible's own Python."},
	{`Unsupported parameters for \((ansible\.\w+\.)?(command|shell)\) module: warn`, "The playbook gives a command the option warn, which ansible-core 2.14 removed.",
		"Delete warn from that task."},
	{`couldn't resolve module/action '([\w.]+)'`, "kubespray's Ansible has no module ${1}.",
		"Name its collection in requirements.yml in the folder of addons, or correct the module's name."},
	{`no hosts matched|Ansible matched no host|Ansible ran no task`, "The inventory was not read, or its groups are not the playbook's.", "`kud plan` shows the hosts that kud sees."},
	{`no vault secrets|Decryption failed`, "A value is in the vault, and the password is missing or wrong.", "Give --ask-vault-pass, --vault-password-file or --vault-id."},
	{`without a populated facts cache`, "A run with --limit has no facts of the other hosts.", "Remove ansible_limit: kud gathers the facts of all hosts in each run."},
	{`the disk of .* is full`, "The disk of the machine that runs kud is full.", "Make room there. The next run goes on from this step."},
}

var loginSymptoms = []symptom{
	{`Host key verification failed|unrecognized or mismatching host key`, "The host's SSH key is not the one on record.",
		"If it was rebuilt, remove the old key with ssh-keygen -R from known_hosts in the cluster's folder, or in ~/.ssh. If Terraform pins it, correct it there. --skip-check host-keys turns the check off."},
	{`Permission denied \((publickey|password|keyboard|gssapi|hostbased)|Invalid/incorrect password|Too many authentication failures`, "The host refuses the login.", "Check ansible_user and the key, or give --user and --private-key. A key with a passphrase must be in ssh-agent."},
	{`Could not resolve hostname`, "The host's name does not resolve here.", "Give it an ansible_host in the inventory."},
	{`sudo password|sudo: a password is required`, "sudo wants a password.", "Give the right one with --ask-become-pass or --become-password-file."},
	{`sudo: (command )?not found|not in the sudoers|not allowed to (run|execute)`, "The user cannot become root.",
		"Install sudo and allow the user all commands, or log in as root."},
	{`waiting for privilege escalation`, "sudo did not answer in time.",
		"Check the host's load, and that it resolves its own name. For a slow host, raise ansible_timeout from 10 seconds."},
	// Not ssh's "Shared connection closed" or mux_client alone: it prints those after commands that ran, too.
	{`Failed to connect to the host via ssh|Data could not be sent to remote host|ssh: connect to host|Timeout, server \S+ not responding|timed out during banner|kex_exchange_identification` +
		`|Mitogen was disconnected|Channel was disconnected|Context has disconnected|EOF on stream`,
		"The host is down, or the link to it is.", "Check the host, and its ansible_host and ansible_port."},
}

// clockSymptoms come early: a wrong clock fails pulls, downloads and webhooks alike.
var clockSymptoms = []symptom{
	{`current time (\S+) is before`, "The host's clock says ${1}, which is before a certificate became valid.", clockFix},
	{`current time (\S+) is after`, "A certificate has expired, or the host's clock, which says ${1}, is ahead.",
		"Compare `date` on the host with the real time. If it is right, renew that certificate; `kud certs` shows the cluster's own."},
	{`certificate (has expired or )?is not yet valid|Release file for \S+ is not valid yet`,
		"The host's clock is probably wrong.", clockFix},
}

const clockFix = "Set the clock, and keep it right with NTP. `kud check` compares the nodes' clocks."

var nodeSymptoms = []symptom{
	{`Stop if ip var does not match local ips`, "No interface holds the address in ip: it is a floating or NAT address.", "Put that address in ansible_host, and a local one in ip."},
	{`cannot assign requested address`, "A service was given an address that the machine no longer has.",
		"Check ip. kud keeps no facts between runs, so old ones can come only from your own variables."},
	{`Stop if even number of etcd hosts`, "kubespray wants an odd number of etcd hosts, even halfway through a replacement.",
		"Add or remove one. ignore_assert_errors gets past it but turns most checks off: use it for one run only."},
	{`(/[^\s"']*etcd[^\s"']*) is not empty`, "${1} holds lost+found of a fresh volume, or an earlier cluster's data.", "Set etcd_data_dir to a folder inside it. kud deletes nothing there."},
	{`etcd(-events)? cluster (is|to be) healthy|unhealthy cluster`, "The etcd hosts do not reach each other. Without ip, each takes its default route's address.",
		"Set ip on each host, and open ports 2379 and 2380. `kud check` shows the addresses."},
	{`Could not get lock|Failed to lock apt|yum lockfile`, "Another package manager is at work, such as unattended-upgrades.", "Wait for it to end."},
	{`No space left on device`, "A disk is full.", "Make room on the host."},
	{`expected cgroupsPath to be of format`, "The kubelet and containerd use different cgroup drivers.",
		"Make kubelet_cgroup_driver and containerd_use_systemd_cgroup agree: -e kubelet_cgroup_driver=DRIVER sets both."},
	{`no runtime for \\*"([\w.-]+)\\*" is configured`, "A RuntimeClass names the handler ${1}, which containerd on that node lacks.",
		"For Kata, look at the node's pod of kata-deploy. A run of kubespray without kud can drop Kata from containerd's " +
			"configuration, and `kud apply --from kubespray` restores it. Add any other handler to containerd_additional_runtimes."},
	{`vhost[-_]vsock|vsock.{0,60}(timed out|timeout)|(timed out|timeout).{0,60}vsock`, "The module vhost_vsock is not loaded, or another vsock transport holds its place.",
		"Load vhost_vsock and vhost_net. On VMware, unload vmw_vsock_vmci_transport first."},
	{`/dev/kvm|KVM kernel module|failed to initialize kvm`, "The node has no KVM.", "Turn on nested virtualization, or give --kata=false."},
}

var clusterSymptoms = []symptom{
	{`(dialing backend|:10250\b).{0,200}tls: internal error`,
		"A kubelet has no serving certificate: with kubelet_rotate_server_certificates, it waits until its request is approved.",
		"Look for Pending requests in `kubectl get csr`. Approve them with `kubectl certificate approve`, or read in " +
			"kubelet-csr-approver's log why it does not: unless kubelet_csr_approver_values says otherwise, nodes' names must resolve."},
	{`dialing backend.{0,200}x509:`, "The API server does not trust a kubelet's serving certificate.",
		"Set kubelet_rotate_server_certificates on all nodes or on none, and approve the Pending requests in `kubectl get csr`."},
	{`dialing backend`, "The API server does not reach a kubelet.",
		"Open port 10250 from the control plane to the nodes. With kubelet_systemd_hardening, check kubelet_secure_addresses."},
	{`evicting pods?/\\*"([\w.-]+)\\*" -n \\*"([\w-]+)[^\n]{0,80}disruption budget`,
		"A PodDisruptionBudget forbids evicting the pod ${2}/${1}, so the node cannot be drained.", budgetFix},
	{`violate the pod.{1,3}s disruption budget`,
		"A PodDisruptionBudget forbids evicting a pod, so the node cannot be drained.", budgetFix},
	{`Loop \(.{0,120}\) detected for zone`, "DNS queries go round in a loop: the nodes' resolv.conf leads back to the cluster's DNS.",
		"Set upstream_dns_servers to name servers outside the cluster."},
	{`node\.cloudprovider\.kubernetes\.io/uninitialized`, "Nodes keep that taint until the cloud controller runs. It may need CoreDNS, which does not tolerate the taint.",
		"Add it to dns_extra_tolerations, as cloud.external does. For OpenStack, set external_openstack_cloud_controller_dns_policy to Default."},
	{`failed calling webhook`, "An admission webhook or its certificate is not ready, or a firewall cuts the API server off from pods.",
		"Repair the webhook's pod or the firewall. Do not remove the webhook."},
	{`Wait for new control plane nodes to be Ready`, "A control-plane node is not Ready, mostly for want of its pod network.", "Look at `kubectl describe node` and the network plugin's pods."},
	{`kubeconfig.{0,40}context .{0,80}(does not exist|not found)|context was not found|context "[^"]*" does not exist`,
		"kubespray replaces root's ~/.kube/config on the control plane, and its reset deletes ~/.kube.", "Its backup is beside it. `kud kubeconfig --merge` adds the cluster to yours."},
}

const budgetFix = "`kubectl get pdb -A` shows the budget that allows no disruption. Add a replica or relax it. " +
	"In an upgrade, drain_fallback_enabled deletes such pods in spite of it."

// requested matches the host of a URL, without its credentials.
const requested = `https?://(?:[^/\s"]*@)?([^/\s"'()\\]+)`

const proxyFix = "Add it to additional_no_proxy, and do not set no_proxy: that replaces the list of the cluster's own addresses."

var downloadSymptoms = []symptom{
	{requested + `.*(Tunnel connection failed|proxyconnect)`, "The request for ${1} went to the proxy.", proxyFix},
	{`(?:Tunnel connection failed|proxyconnect).*?` + requested, "The request for ${1} went to the proxy.", proxyFix},
	{`Tunnel connection failed|proxyconnect`, "The request for a cluster address went to the proxy.", proxyFix},
	{`pull rate limit|docker\.io.{0,300}(toomanyrequests|429:? Too Many Requests)`, "Docker Hub limits the pulls from this address.",
		"Wait some hours, or pull through a mirror: set mirror.registry in cluster.yaml, or docker_image_repo."},
	{`checksum.{0,200}did not match`, "The mirror holds another file than the one that this version names.", "Correct the mirror's file, or the version."},
	{`HTTP Error 404|failed to resolve (reference|image)|manifest unknown`, "The mirror or registry lacks the file or the image.", "Add it there, or correct the version."},
	{`no_log`, "kubespray hides this task's output, as it does for downloads.", "-e unsafe_show_logs=true shows it, and can print credentials with it."},
}

// kubeadmSymptoms come last: kubeadm's output may hold any of the others, which say more.
var kubeadmSymptoms = []symptom{
	{`\[ERROR (Port-\d+|FileAvailable-\S*)\]`, "The node has parts of a control plane: an earlier cluster's, or those of a failed try.",
		"If this is kubespray's retry, the first try in the step's log has the cause. `kud reset` removes what is left."},
	{`\[ERROR ([\w-]+)\]`, "The node fails kubeadm's preflight check ${1}.",
		"Correct what the message names. If it is meant, add the check to kubeadm_ignore_preflight_errors."},
	{`kubelet is not healthy|kubelet isn.t running or healthy|waiting for the kubelet to start`, "The kubelet does not start.",
		"`journalctl -u kubelet` on the host says why. Common causes are swap, cgroup v1 and a setting that the kubelet refuses."},
	{`wait-control-plane|waiting for the control plane to start|could not bootstrap the admin user|Initialize first control plane node`,
		"kubeadm init failed, mostly because the API server does not start or cannot be reached.",
		"On the host, `crictl ps -a` and `crictl logs` show a component that exits. If all run, check that the host reaches " +
			"etcd, and loadbalancer_apiserver if you have set it."},
}
