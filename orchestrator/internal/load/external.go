package load

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
)

func readKubeconfig(path string) (content []byte, server *url.URL, err error) {
	if content, server, err = kube.CurrentContext(path); err != nil {
		return nil, nil, finding.Refuse("kubeconfig", fmt.Sprintf("cannot use the kubeconfig: %v", err),
			"Give a file whose current context is the cluster's, with an admin's rights.")
	}
	return content, server, nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9.]+`)

// nameOfServer names a cluster by its address: many contexts are called kubernetes-admin@cluster.local.
func nameOfServer(kubeconfig string) (string, error) {
	_, server, err := readKubeconfig(kubeconfig)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.63s", strings.Trim(unsafeInName.ReplaceAllString(server.Host+server.Path, "-"), "-.")), nil
}

// checkSameServer returns the server's address. It keeps a cluster's addons, and its --prune, from another:
// a kubeconfig's current context may have been switched.
func checkSameServer(in plan.Input) (string, error) {
	cfg, record := in.Config, in.Record
	content, url, err := readKubeconfig(cfg.Kubeconfig)
	if err != nil {
		return "", err
	}
	if given := kube.AuthorityOf(content); record.Inventory != "" && (given == "" || given != kube.AuthorityIn(in.Folder.Kubeconfig())) {
		return "", finding.Refuse("cluster-name",
			fmt.Sprintf("the name %s is taken by the cluster of %s, and %s is not its kubeconfig", cfg.Name, record.Inventory, cfg.Kubeconfig),
			"Give another --name.")
	}
	server, insisted := url.Host+url.Path, cfg.Sources["kubeconfig"] == config.FromFlag && cfg.Sources["name"] == config.FromFlag
	if record.Server != "" && record.Server != server && !insisted {
		return "", finding.Refuse("cluster-name",
			fmt.Sprintf("the cluster %s is at %s, but the current context of %s is at %s", cfg.Name, record.Server, cfg.Kubeconfig, server),
			"Switch the context back. If the cluster has moved, give both --name and --kubeconfig once.")
	}
	return server, nil
}

// RequireHosts rejects a command that works on the hosts of a cluster that is known by a kubeconfig alone.
func RequireHosts(cfg config.Config, command string) error {
	if cfg.Kubeconfig == "" {
		return nil
	}
	return finding.Refuse("kubeconfig", fmt.Sprintf("`kud %s` works on the hosts, and this cluster is known by a kubeconfig alone", command),
		"Give its inventory, without --kubeconfig.")
}
