package kube

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Kubeconfig is the content of an admin.conf.
type Kubeconfig struct {
	// Host and Port are the API server's.
	Host, Port string
	config     *api.Config
	cluster    *api.Cluster
}

// ParseKubeconfig reads a kubeconfig.
func ParseKubeconfig(data []byte) (*Kubeconfig, error) {
	config, err := clientcmd.Load(data)
	if err != nil {
		return nil, err
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return nil, errors.New("it has no current cluster")
	}
	cluster := config.Clusters[current.Cluster]
	server, err := url.Parse(cluster.Server)
	if err != nil {
		return nil, err
	}
	return &Kubeconfig{Host: server.Hostname(), Port: cmp.Or(server.Port(), "443"), config: config, cluster: cluster}, nil
}

// Address is the API server's host and port.
func (k *Kubeconfig) Address() string { return net.JoinHostPort(k.Host, k.Port) }

// AuthorityOf returns a kubeconfig's first CA certificate in base64, as a PEM file has it, or "".
func AuthorityOf(content []byte) string {
	config, err := ParseKubeconfig(content)
	if err != nil {
		return ""
	}
	block, _ := pem.Decode(config.cluster.CertificateAuthorityData)
	if block == nil {
		return ""
	}
	return base64.StdEncoding.EncodeToString(block.Bytes)
}

// AuthorityIn is AuthorityOf for a file, which may be absent.
func AuthorityIn(path string) string {
	content, _ := os.ReadFile(path)
	return AuthorityOf(content)
}

// Via returns a kubeconfig that dials another address, and still checks the
// server's certificate against the original name.
func (k *Kubeconfig) Via(address string) ([]byte, error) {
	original := *k.cluster
	defer func() { *k.cluster = original }()
	k.cluster.Server, k.cluster.TLSServerName = "https://"+address, cmp.Or(original.TLSServerName, k.Host)
	return clientcmd.Write(*k.config)
}

// WithLoginOf returns it with another's credentials. Its address and its names stay.
func (k *Kubeconfig) WithLoginOf(other *Kubeconfig) ([]byte, error) {
	user := other.config.AuthInfos[other.config.Contexts[other.config.CurrentContext].AuthInfo]
	if user == nil {
		return nil, errors.New("the new admin.conf names no user")
	}
	k.config.AuthInfos[k.config.Contexts[k.config.CurrentContext].AuthInfo] = user
	return clientcmd.Write(*k.config)
}

// MergeInto returns another kubeconfig with this one added under a name. Its
// current context stays, if it has one.
func (k *Kubeconfig) MergeInto(other []byte, name string) ([]byte, error) {
	merged, err := clientcmd.Load(other)
	if err != nil {
		return nil, err
	}
	user := k.config.AuthInfos[k.config.Contexts[k.config.CurrentContext].AuthInfo]
	if user == nil {
		return nil, errors.New("the cluster's admin.conf names no user; `kud test` fetches it again")
	}
	merged.Clusters[name], merged.AuthInfos[name] = k.cluster, user
	if merged.Contexts[name] == nil {
		merged.Contexts[name] = api.NewContext()
	}
	merged.Contexts[name].Cluster, merged.Contexts[name].AuthInfo = name, name
	merged.CurrentContext = cmp.Or(merged.CurrentContext, name)
	return clientcmd.Write(*merged)
}

// CurrentContext returns a kubeconfig's current context as a file that needs no other, and its server's URL.
func CurrentContext(path string) (content []byte, server *url.URL, err error) {
	if _, err := os.Stat(path); err != nil {
		return nil, nil, err
	}
	config, err := clientcmd.LoadFromFile(path)
	for _, step := range []func(*api.Config) error{clientcmd.ResolveLocalPaths, api.MinifyConfig, api.FlattenConfig} {
		if err == nil {
			err = step(config)
		}
	}
	if err == nil {
		err = clientcmd.Validate(*config)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	if server, err = url.Parse(config.Clusters[config.Contexts[config.CurrentContext].Cluster].Server); err != nil {
		return nil, nil, err
	}
	content, err = clientcmd.Write(*config)
	return content, server, err
}
