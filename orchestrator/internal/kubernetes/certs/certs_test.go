package certs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHostsTakeTheCopiesOfEtcdsFirstHost(t *testing.T) {
	const client, member, own = "/ssl/node-cp1.pem", "/ssl/member-etcd2.pem", "/etc/kubernetes/pki/apiserver.crt"
	var all []Certificate
	for host, paths := range map[string][]string{"cp1": {client, own}, "etcd1": {client, member, own}, "etcd2": {client, member}} {
		for _, path := range paths {
			all = append(all, Certificate{Host: host, Path: path, Encoded: "of-" + host})
		}
	}
	require.Equal(t, map[string][]string{"cp1": {client + "=of-etcd1"}, "etcd2": {member + "=of-etcd1"}},
		EtcdCopies(all, []string{"etcd1", "etcd2"}))
}
