package certs

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/playbooks"
)

// The nodes' script runs with this machine's OpenSSL, and with its /etc in a folder of the test.
func TestEtcdsCertificatesAreRenewedAndKeepTheirLifetime(t *testing.T) {
	const day = 24 * time.Hour
	etc, start := t.TempDir(), time.Now().Add(-10*day)
	ssl := filepath.Join(etc, "ssl", "etcd", "ssl")
	require.NoError(t, os.MkdirAll(ssl, 0o700))
	save := func(name, kind string, der []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(ssl, name+".pem"), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	load := func(name string) *x509.Certificate {
		content, err := os.ReadFile(filepath.Join(ssl, name+".pem"))
		require.NoError(t, err)
		block, _ := pem.Decode(content)
		parsed, err := x509.ParseCertificate(block.Bytes)
		require.NoError(t, err)
		return parsed
	}
	newKey := func() *rsa.PrivateKey {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		require.NoError(t, err)
		return key
	}
	caKey, key := newKey(), newKey()
	issue := func(name string, days time.Duration, template x509.Certificate, ca *x509.Certificate, key *rsa.PrivateKey) *x509.Certificate {
		template.Subject, template.NotBefore, template.NotAfter = pkix.Name{CommonName: name}, start, start.Add(days*day)
		if ca == nil {
			ca = &template
		}
		der, err := x509.CreateCertificate(rand.Reader, &template, ca, key.Public(), caKey)
		require.NoError(t, err)
		save(name, "CERTIFICATE", der)
		return load(name)
	}
	save("ca-key", "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(caKey))
	ca := issue("ca", 36500, x509.Certificate{IsCA: true, BasicConstraintsValid: true}, nil, caKey)
	leaf := x509.Certificate{
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
		DNSNames: []string{"n1"}, IPAddresses: []net.IP{net.IPv4(192, 0, 2, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
	lifetimes := map[*x509.Certificate]time.Duration{
		issue("member-n1", 36500, leaf, ca, key): 36500, issue("admin-n1", 730, leaf, ca, key): 730, issue("node-n1", 1, leaf, ca, key): 365,
	}

	var script string
	for _, name := range []string{"kubernetes.sh", "restart.sh", "renew.sh"} {
		content, err := playbooks.FS.ReadFile("files/" + name)
		require.NoError(t, err)
		script += strings.ReplaceAll(string(content), "/etc/", etc+"/")
	}
	said, err := exec.Command("env", "KUD_BIN="+etc, "sh", "-c", script, "kud", "files").CombinedOutput()
	require.NoError(t, err, "%s", said)

	for old, days := range lifetimes {
		renewed := load(old.Subject.CommonName)
		require.WithinDuration(t, time.Now().Add(days*day), renewed.NotAfter, day)
		require.NoError(t, renewed.CheckSignatureFrom(ca))
		require.Equal(t, old.RawSubject, renewed.RawSubject)
		require.Equal(t, old.PublicKey, renewed.PublicKey)
		require.Subset(t, renewed.Extensions, old.Extensions)
	}
}
