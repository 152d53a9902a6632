package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"al.essio.dev/pkg/shellescape"

	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state"
)

// Connector gives steps the cluster's API. API is the real one.
type Connector interface {
	// Connect returns the open connection, or tries to make one for as long as the timeout.
	Connect(ctx context.Context, timeout time.Duration, out *engine.Output) (*kube.Client, error)
	// Disconnect follows a change of the published admin.conf.
	Disconnect()
}

// APIAction is a piece of work that needs the API.
type APIAction func(context.Context, *kube.Client, *engine.Output) error

// Connected returns an action that connects first.
func Connected(api Connector, act APIAction) engine.Action {
	return func(ctx context.Context, out *engine.Output) error {
		client, err := api.Connect(ctx, time.Minute, out)
		if err != nil {
			return err
		}
		return act(ctx, client, out)
	}
}

// Checked returns a live check that needs the API.
func Checked(api Connector, check func(context.Context, *kube.Client, *engine.Output) (string, error)) engine.Check {
	return func(ctx context.Context, out *engine.Output) (string, error) {
		client, err := api.Connect(ctx, 10*time.Second, out)
		if err != nil {
			return "", err
		}
		return check(ctx, client, out)
	}
}

// Previewed returns a preview that needs the API.
func Previewed(api Connector, preview func(context.Context, *kube.Client, diff.Masker, *engine.Output) (diff.Changes, error)) engine.Preview {
	return func(ctx context.Context, masker diff.Masker, out *engine.Output) (diff.Changes, error) {
		client, err := api.Connect(ctx, 0, out)
		if err != nil {
			return nil, err
		}
		return preview(ctx, client, masker, out)
	}
}

// API connects to a cluster's API server, directly or through an SSH tunnel.
type API struct {
	Folder state.Folder
	Nodes  *Nodes
	// External is the user's kubeconfig of a cluster that is reached by that alone.
	External string
	// Host is the control-plane host that gives credentials and tunnels.
	Host string
	// ReadOnly takes the published admin.conf as it is.
	ReadOnly bool
	// Distrusted is set while the published admin.conf is another cluster's.
	Distrusted bool

	client  *kube.Client
	tunnels map[string]*ssh.Tunnel
}

// Client returns the open connection, or nil.
func (a *API) Client() *kube.Client { return a.client }

// Disconnect has the next connection read the published admin.conf again.
func (a *API) Disconnect() { a.client, a.Distrusted = nil, false }

// Tunnelled reports whether this machine has needed a tunnel.
func (a *API) Tunnelled() bool { return len(a.tunnels) > 0 }

// Close ends the tunnels.
func (a *API) Close() {
	for _, tunnel := range a.tunnels {
		tunnel.Close()
	}
}

// Connect uses the published admin.conf. When there is none that works, the control plane's own takes its place.
func (a *API) Connect(ctx context.Context, timeout time.Duration, out *engine.Output) (_ *kube.Client, err error) {
	switch {
	case a.client != nil:
	case a.External != "":
		err = a.connectExternal(ctx)
	default:
		err = a.connectOwn(ctx, timeout, out)
	}
	return a.client, err
}

func (a *API) connectExternal(ctx context.Context) error {
	content, server, err := kube.CurrentContext(a.External)
	if err == nil {
		err = a.open(ctx, content, server.Host)
	}
	if err != nil {
		return fmt.Errorf("%w\nCheck that `kubectl --kubeconfig %s get nodes` works", err, shellescape.Quote(a.External))
	}
	return nil
}

func (a *API) connectOwn(ctx context.Context, timeout time.Duration, out *engine.Output) error {
	// kubespray's last act may have been to restart the API server.
	dial := func(content []byte) error {
		return kube.Await(ctx, timeout, func(ctx context.Context) error { return a.dial(ctx, content, out) })
	}
	path := a.Folder.Kubeconfig()
	published, err := os.ReadFile(path)
	if a.ReadOnly && err == nil {
		return a.dial(ctx, published, out)
	} else if a.ReadOnly {
		return err
	}
	if err == nil && !a.Distrusted {
		if err = dial(published); err == nil || ctx.Err() != nil {
			return err
		}
		out.Warnf("%s does not work %v", path, err)
	}
	fetched, err := a.fetchKubeconfig(ctx, out)
	if err != nil {
		return fmt.Errorf("fetching admin.conf from the control plane: %w", err)
	}
	if err := dial(fetched); err != nil {
		return fmt.Errorf("no connection %w\nCheck the kubelet and kube-apiserver on %s", err, a.Host)
	}
	a.Distrusted = false
	return state.Replace(path, fetched, 0o600)
}

func (a *API) dial(ctx context.Context, content []byte, out *engine.Output) error {
	config, err := kube.ParseKubeconfig(content)
	if err != nil {
		return err
	}
	address, err := a.route(ctx, config.Address(), out)
	if err != nil {
		return err
	}
	if content, err = config.Via(address); err != nil {
		return err
	}
	return a.open(ctx, content, config.Address())
}

func (a *API) open(ctx context.Context, content []byte, address string) error {
	// Children get a copy of their own, so that none can spoil the published one.
	runner := a.Nodes.Ansible()
	path, err := runner.WriteFile("kubeconfig-*", content)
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
	a.client = client
	return nil
}

// route returns the address to dial for the API server: its own where this machine reaches it, else that of a tunnel.
func (a *API) route(ctx context.Context, api string, out *engine.Output) (string, error) {
	if tunnel, open := a.tunnels[api]; open {
		return tunnel.Address, nil
	}
	// Behind a bastion, the address may be another machine's on this network.
	if !a.Nodes.behindBastion() {
		if conn, err := (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, "tcp", api); err == nil {
			return api, conn.Close()
		}
	}
	logins, err := a.Nodes.Logins(ctx, out)
	if err != nil || logins[a.Host].Connection == "local" {
		return api, err
	}
	tunnel, err := ssh.OpenTunnel(ctx, logins[a.Host], a.Nodes.login.options(), api)
	if err != nil {
		return "", err
	}
	if a.tunnels == nil {
		a.tunnels = map[string]*ssh.Tunnel{}
	}
	a.tunnels[api] = tunnel
	out.Notef("reaching the API server at %s through an SSH tunnel to %s", api, a.Host)
	return tunnel.Address, nil
}

func (a *API) fetchKubeconfig(ctx context.Context, out *engine.Output) ([]byte, error) {
	playbook := Own("kubeconfig.yml", a.Host)
	playbook.Limit = playbook.Hosts
	contents, err := ansible.Decode[[]byte](a.Nodes.Run(ctx, playbook, out))
	if err != nil {
		return nil, err
	}
	config, err := kube.ParseKubeconfig(contents[a.Host])
	if err != nil || (config.Host != "localhost" && !net.ParseIP(config.Host).IsLoopback()) {
		return contents[a.Host], err
	}
	// The node's own copy points at the node's loopback.
	logins, err := a.Nodes.Logins(ctx, out)
	if err != nil {
		return nil, err
	}
	return config.Via(net.JoinHostPort(logins[a.Host].Address, config.Port))
}

// RenewKubeconfig gives admin.conf the control plane's present credentials, and ~/.kube/config where that is kud's copy of it.
func (a *API) RenewKubeconfig(ctx context.Context, out *engine.Output) error {
	fresh, err := a.fetchKubeconfig(ctx, out)
	if err != nil {
		return err
	}
	path := a.Folder.Kubeconfig()
	old, _ := os.ReadFile(path) // another machine may have built the cluster
	if had, err := kube.ParseKubeconfig(old); err == nil && !a.Distrusted {
		config, err := kube.ParseKubeconfig(fresh)
		if err == nil {
			fresh, err = had.WithLoginOf(config)
		}
		if err != nil {
			return err
		}
	}
	follow := FollowWithUserCopy(a.Folder)
	a.Disconnect()
	out.Notef("%s is new", path)
	return errors.Join(state.Replace(path, fresh, 0o600), follow())
}
