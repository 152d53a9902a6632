package redact

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWriterMasksHoweverTheOutputIsCut(t *testing.T) {
	var secrets Secrets
	secrets.Spare("/home/vagrant")
	secrets.AddVariables(map[string]any{"ansible_password": "vagrant", "ansible_become_pass": "hunter22", "kube_network_plugin": "flannel", "short_token": "a"})
	const text = "/home/vagrant /c.tgz?v=1&X-Amz-Signature=abc\nsudo hunter22 with flannel\nproxy http://me:p@ss@proxy:3128/ and https://host:6443/a@b\n" +
		`key: "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----" data: LS0tLS1CRUdJTiBSU0E= hunter22`
	const masked = "/home/vagrant /c.tgz?v=1&X-Amz-Signature=***\nsudo *** with flannel\nproxy http://me:***@proxy:3128/ and https://host:6443/a@b\n" + `key: "***" data: *** ***`

	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var out bytes.Buffer
		writer := secrets.Writer(&out)
		for rest := []byte(text); len(rest) > 0; {
			n, err := writer.Write(rest[:1+random.IntN(min(len(rest), 40))])
			require.NoError(t, err)
			rest = rest[n:]
		}
		require.NoError(t, writer.Close())
		require.Equal(t, masked, out.String())
	}
}
