package rule

import (
	"regexp"
	"strings"
	"unicode"
)

// DNSName matches what Kubernetes calls a DNS subdomain, of any length.
var DNSName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

const (
	// DNSNameHint goes with DNSName.
	DNSNameHint = "Use lower-case letters, digits, hyphens and dots, and start and end each part with a letter or a digit."
	// DNSLabelHint goes with IsDNSLabel.
	DNSLabelHint = "Use up to 63 lower-case letters, digits and hyphens, and start and end with a letter or a digit."
	// LongestLabel bounds a node's name too, which becomes its label kubernetes.io/hostname.
	LongestLabel = 63
)

// IsDNSLabel reports whether text is one part of a DNS name.
func IsDNSLabel(text string) bool {
	return DNSName.MatchString(text) && !strings.Contains(text, ".") && len(text) <= LongestLabel
}

// Digits returns the number in a name, without leading zeros.
func Digits(name string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, name), "0")
}

// AnsiblePrefix starts the names of Ansible's own variables.
const AnsiblePrefix = "ansible_"
