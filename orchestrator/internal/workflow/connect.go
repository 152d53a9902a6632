package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"time"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state"
)

// connect opens the cluster's API with the published admin.conf. When there is
// none that works, the control plane's own takes its place.
func (s *session) connect(ctx context.Context, patience time.Duration, out *engine.Output) error {
	if s.client != nil {
		return nil
	}
	// kubespray's last act may have been to restart the API server.
	dial := func(content []byte) error {
		return kube.Await(ctx, patience, func(ctx context.Context) error { return s.dial(ctx, content, out) })
	}
	path := s.input.Folder.Kubeconfig()
	if published, err := os.ReadFile(path); err == nil && !s.publishedIsForeign {
		if err = dial(published); err == nil || ctx.Err() != nil {
			return err
		}
		out.Warnf("%s does not work %v", path, err)
	}
	fetched, err := s.fetchKubeconfig(ctx, out)
	if err != nil {
		return fmt.Errorf("fetching admin.conf from the control plane: %w", err)
	}
	if err := dial(fetched); err != nil {
		return fmt.Errorf("no connection %w\nCheck the kubelet and kube-apiserver on %s", err, s.livingControlPlane())
	}
	s.publishedIsForeign = false
	return state.Replace(path, fetched, 0o600)
}

func (s *session) dial(ctx context.Context, content []byte, out *engine.Output) error {
	config, err := kube.ParseKubeconfig(content)
	if err != nil {
		return err
	}
	address, err := s.route(ctx, config.Address(), out)
	if err != nil {
		return err
	}
	if content, err = config.Via(address); err != nil {
		return err
	}
	if err := s.open(ctx, content, config.Address()); err != nil {
		return err
	}
	s.apiHost, _, err = net.SplitHostPort(address)
	return err
}

func (s *session) open(ctx context.Context, content []byte, address string) error {
	// Children get a copy of their own, so that none can spoil the published one.
	path, err := s.ansible.WriteFile("kubeconfig-*", content)
	if err != nil {
		return err
	}
	client, err := kube.Open(path)
	if err != nil {
		return err
	}
	if err := client.Ping(ctx); err != nil {
		return fmt.Errorf("the API server at %s: %w", address, err)
	}
	s.client = client
	return nil
}

// route returns the address to dial for the API server: its own where this
// machine reaches it, else that of a tunnel through the first control-plane node.
func (s *session) route(ctx context.Context, api string, out *engine.Output) (string, error) {
	if tunnel, open := s.tunnels[api]; open {
		return tunnel.Address, nil
	}
	// Behind a bastion, the address may be another machine's on this network.
	if !s.behindBastion() {
		if conn, err := (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, "tcp", api); err == nil {
			return api, conn.Close()
		}
	}
	if err := s.resolveLogins(ctx, out); err != nil {
		return "", err
	}
	first := s.livingControlPlane()
	if s.logins[first].Connection == "local" {
		return api, nil
	}
	tunnel, err := ssh.OpenTunnel(ctx, s.logins[first], s.sshOptions(), api)
	if err != nil {
		return "", err
	}
	s.onClose(tunnel.Close)
	s.tunnels[api] = tunnel
	out.Notef("reaching the API server at %s through an SSH tunnel to %s", api, first)
	return tunnel.Address, nil
}

func (s *session) fetchKubeconfig(ctx context.Context, out *engine.Output) ([]byte, error) {
	if err := s.reachNodes(ctx, out); err != nil {
		return nil, err
	}
	first := []string{s.livingControlPlane()}
	reports, err := s.ansible.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "kubeconfig.yml"), Hosts: first, Limit: first}, out)
	if err != nil {
		return nil, err
	}
	var content []byte
	if err := json.Unmarshal(reports[first[0]], &content); err != nil {
		return nil, err
	}
	config, err := kube.ParseKubeconfig(content)
	if err != nil {
		return nil, err
	}
	if config.Host != "localhost" && !net.ParseIP(config.Host).IsLoopback() {
		return content, nil
	}
	// The node's own copy points at the node's loopback.
	if err := s.resolveLogins(ctx, out); err != nil {
		return nil, err
	}
	return config.Via(net.JoinHostPort(s.logins[first[0]].Address, config.Port))
}
