// Package certs describes the certificates on a cluster's hosts.
package certs

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"fmt"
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

// EtcdClientsBehind returns, by host, PATH=CERTIFICATE for each of etcd's client certificates that another host has a later copy of.
func EtcdClientsBehind(all []Certificate) map[string][]string {
	latest, behind := map[string]Certificate{}, map[string][]string{}
	for _, c := range all {
		if strings.HasPrefix(c.Path, "/etc/ssl/etcd/ssl/node-") && c.Expires.After(latest[c.Path].Expires) {
			latest[c.Path] = c
		}
	}
	for _, c := range all {
		// Each of etcd's hosts signs its own copies, within the same minutes.
		if latest[c.Path].Expires.After(c.Expires.Add(time.Hour)) {
			behind[c.Host] = append(behind[c.Host], c.Path+"="+latest[c.Path].Encoded)
		}
	}
	return behind
}
