package certs

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAHostWithoutEtcdsAuthorityGetsTheRenewedCopy(t *testing.T) {
	const client, own = "/etc/ssl/etcd/ssl/node-cp1.pem", "/etc/kubernetes/pki/apiserver.crt"
	now := time.Now()
	require.Equal(t, map[string][]string{"cp1": {client + "=new"}}, EtcdClientsBehind([]Certificate{
		{Host: "cp1", Path: client, Expires: now}, {Host: "etcd1", Path: client, Expires: now.AddDate(1, 0, 0), Encoded: "new"},
		{Host: "etcd2", Path: client, Expires: now.AddDate(1, 0, 0).Add(-time.Minute)},
		{Host: "cp1", Path: own, Expires: now}, {Host: "cp2", Path: own, Expires: now.AddDate(1, 0, 0)},
	}))
}
