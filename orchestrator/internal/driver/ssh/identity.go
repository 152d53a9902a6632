package ssh

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

var quotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// withoutTokens quotes a path for an option in which ssh expands %.
func withoutTokens(path string) string {
	return `"` + strings.ReplaceAll(quotes.Replace(path), "%", "%%") + `"`
}

// Identity returns the options for a certificate and an agent's socket, either of which may be empty.
func Identity(certificate, agent string) (options []string) {
	if certificate != "" {
		options = append(options, "-o", "CertificateFile="+withoutTokens(certificate))
	}
	if agent != "" {
		options = append(options, "-o", "IdentityAgent="+withoutTokens(agent))
	}
	return options
}

// Pin returns the options that accept only this host key, which is TYPE BASE64,
// and the line that they need in the file pins. The key is looked up under a name
// of its own, since ssh would also accept any key that it remembers for the address.
func Pin(key, pins string) (options []string, line string) {
	alias := fmt.Sprintf("pinned-%.8x", sha256.Sum256([]byte(key)))
	algorithms, _, _ := strings.Cut(key, " ")
	if algorithms == "ssh-rsa" {
		algorithms = "rsa-sha2-512,rsa-sha2-256"
	}
	return []string{
		"-o", "HostKeyAlias=" + alias, "-o", "HostKeyAlgorithms=" + algorithms, "-o", "CheckHostIP=no",
		"-o", `GlobalKnownHostsFile="` + quotes.Replace(pins) + `"`,
	}, alias + " " + key + "\n"
}
