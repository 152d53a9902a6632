package main

import (
	"context"
	"errors"
	"fmt"
)

// mistake is something that makes an install fail, and the words with which each side must report it.
type mistake struct {
	job, command string
	variables    map[string]string
	scripts      map[string]string
	plainSays    string
	kudSays      []string
}

var mistakes = []mistake{
	{
		// kubespray has no check for it, and kubeadm refuses it.
		job: typo, command: "apply",
		variables: map[string]string{"group_vars/k8s_cluster.yml": "cluster_name: edge_1.local"},
		plainSays: "edge_1", kudSays: []string{"cluster_name"},
	},
	{
		// kubespray stops at the first of them, in its earliest checks.
		job: nodeFaults, command: "check",
		variables: map[string]string{"host_vars/node2.yml": "ip: 10.77.0.99"},
		scripts: map[string]string{
			"node1": `systemd-run python3 -m http.server 10250; until ss -ltn | grep -q :10250; do sleep 0.1; done
				mkdir -p /var/lib/etcd/member; iptables -I OUTPUT -p tcp --dport 8080 -j DROP; printf '%032d\n' 1 >/etc/machine-id`,
			"node2": `printf '%032d\n' 1 >/etc/machine-id`,
		},
		plainSays: "does not match local ips", kudSays: []string{"[address]", "[ports]", "[etcd-data]", "[mirror]", "[machine-id]"},
	},
}

func (b *bench) fail(ctx context.Context, m measurement) error {
	for _, mistake := range mistakes {
		s, err := b.newSite(ctx, b.options.Nodes)
		if err != nil {
			return err
		}
		for file, content := range mistake.variables {
			if err := s.write(file, []byte(content+"\n")); err != nil {
				return err
			}
		}
		for node, script := range mistake.scripts {
			if said, err := s.NodeCommand(ctx, node, "sh", "-ec", script).CombinedOutput(); err != nil {
				return fmt.Errorf("breaking %s: %w: %s", node, err, said)
			}
		}
		// kud goes first: it changes nothing.
		byKud, kudErr := s.runKud(ctx, mistake.job, mistake.command)
		byPlain, plainErr := s.playbook(ctx, plain, mistake.job, "cluster.yml")
		if err := errors.Join(requireFailure(kudErr, mistake.kudSays...), requireFailure(plainErr, mistake.plainSays)); err != nil {
			return fmt.Errorf("%s: %w", mistake.job, err)
		}
		m[mistake.job] = costs{plain: byPlain, kud: byKud}
	}
	return nil
}
