package kube

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
)

// adminConf has the names that kubeadm gives to every cluster.
func adminConf(host string) string {
	return `apiVersion: v1
kind: Config
current-context: admin@cluster.local
clusters: [{name: cluster.local, cluster: {server: "https://` + host + `"}}]
users: [{name: admin, user: {token: of-` + host + `}}]
contexts: [{name: admin@cluster.local, context: {cluster: cluster.local, user: admin}}]
`
}

func merge(published, own string) (string, error) {
	cluster, err := ParseKubeconfig([]byte(published))
	if err != nil {
		return "", err
	}
	merged, err := cluster.MergeInto([]byte(own), "kud-edge")
	return string(merged), err
}

// reaches returns the server, the token and the namespace of a context. "" is the current one.
func reaches(t *testing.T, kubeconfig, context string) []string {
	config, err := clientcmd.Load([]byte(kubeconfig))
	require.NoError(t, err)
	client := clientcmd.NewNonInteractiveClientConfig(*config, context, &clientcmd.ConfigOverrides{}, nil)
	rest, err := client.ClientConfig()
	require.NoError(t, err)
	namespace, _, err := client.Namespace()
	require.NoError(t, err)
	return []string{rest.Host, rest.BearerToken, namespace}
}

func TestAMergeLeavesTheUsersOwnContextAsItWas(t *testing.T) {
	merged, err := merge(adminConf("edge.example"), adminConf("own.example"))
	require.NoError(t, err)
	require.Equal(t, []string{"https://own.example", "of-own.example", "default"}, reaches(t, merged, ""))
	require.Equal(t, []string{"https://edge.example", "of-edge.example", "default"}, reaches(t, merged, "kud-edge"))

	again, err := merge(adminConf("edge.example"), merged)
	require.NoError(t, err)
	require.Equal(t, merged, again)

	rebuilt, err := merge(adminConf("new.example"), strings.Replace(merged, "    user: kud-edge\n", "    user: kud-edge\n    namespace: mine\n", 1))
	require.NoError(t, err)
	require.Equal(t, []string{"https://new.example", "of-new.example", "mine"}, reaches(t, rebuilt, "kud-edge"))
}

func TestTheFirstClusterBecomesTheCurrentOne(t *testing.T) {
	for _, own := range []string{"", "\n", "# mine\n", "apiVersion: v1\nkind: Config\nclusters: null\ncontexts: null\nusers: null\n"} {
		merged, err := merge(adminConf("edge.example"), own)
		require.NoError(t, err, "%q", own)
		require.Equal(t, "https://edge.example", reaches(t, merged, "")[0])
	}
}

func TestABrokenKubeconfigIsNotMerged(t *testing.T) {
	_, err := merge(adminConf("edge.example"), "clusters: [")
	require.Error(t, err)
	_, err = merge(strings.Replace(adminConf("edge.example"), "user: admin}", "user: gone}", 1), "")
	require.ErrorContains(t, err, "names no user")
}
