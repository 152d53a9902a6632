// Package certs describes the certificates on a cluster's hosts.
package certs

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Soon is how near its end a certificate needs attention.
const Soon = 30 * 24 * time.Hour

// KubeletClient is the certificate with which a kubelet logs in.
const KubeletClient = "/var/lib/kubelet/pki/kubelet-client-current.pem"

// Certificate is one on one host. Its JSON form is a released interface.
type Certificate struct {
	Host      string    `json:"host"`
	Path      string    `json:"path"`
	Subject   string    `json:"subject"`
	Authority bool      `json:"authority"`
	Expires   time.Time `json:"expires"`
	// Encoded is the certificate in base64. It holds no key.
	Encoded string `json:"-"`
}

// List is the JSON of `kud certs`.
type List struct {
	Format       int           `json:"format"`
	Certificates []Certificate `json:"certificates"`
}

// Parse reads a line of playbooks/files/certs.sh: the certificate in base64, and its path.
func Parse(host, line string) (Certificate, error) {
	encoded, path, _ := strings.Cut(line, " ")
	der, err := base64.StdEncoding.DecodeString(encoded)
	var parsed *x509.Certificate
	if err == nil {
		parsed, err = x509.ParseCertificate(der)
	}
	if err != nil {
		return Certificate{}, fmt.Errorf("%s on %s: %w", path, host, err)
	}
	return Certificate{Host: host, Path: path, Subject: parsed.Subject.CommonName, Authority: parsed.IsCA, Expires: parsed.NotAfter, Encoded: encoded}, nil
}

// Sort puts first what ends first.
func Sort(all []Certificate) {
	slices.SortFunc(all, func(a, b Certificate) int {
		return cmp.Or(a.Expires.Compare(b.Expires), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Path, b.Path))
	})
}

// OfKubelet reports whether the kubelet keeps it, and not kubeadm.
func (c Certificate) OfKubelet() bool { return strings.HasPrefix(c.Path, "/var/lib/kubelet/") }

// EndsSoon also holds for one that has ended.
func (c Certificate) EndsSoon(now time.Time) bool { return c.Expires.Sub(now) < Soon }

// Left says how long it still holds.
func (c Certificate) Left(now time.Time) string {
	if !c.Expires.After(now) {
		return "expired"
	}
	return fmt.Sprintf("%d days", int(c.Expires.Sub(now).Hours()/24))
}

// etcdFile matches what kubespray's CA for etcd has signed, and gives the host that it is for.
var etcdFile = regexp.MustCompile(`/(?:member|admin|node)-([^/]+)\.pem$`)

// EtcdCopies returns, by host, PATH=CERTIFICATE for each of etcd's certificates to take from the first signer that has it.
// Only the signers, etcd's hosts, have renewed their copies. They take just their own, which kubespray compares with the first's.
func EtcdCopies(all []Certificate, signers []string) map[string][]string {
	first, copies := map[string]string{}, map[string][]string{}
	for _, signer := range slices.Backward(signers) {
		for _, c := range all {
			if c.Host == signer {
				first[c.Path] = c.Encoded
			}
		}
	}
	for _, c := range all {
		name, wanted := etcdFile.FindStringSubmatch(c.Path), first[c.Path]
		if name != nil && wanted != "" && wanted != c.Encoded && (name[1] == c.Host || !slices.Contains(signers, c.Host)) {
			copies[c.Host] = append(copies[c.Host], c.Path+"="+wanted)
		}
	}
	return copies
}
