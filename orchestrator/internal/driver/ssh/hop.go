package ssh

import (
	"regexp"
	"strings"
)

// hopEnded is all that ssh itself says when its ProxyCommand or ProxyJump gives up.
const hopEnded = "Connection closed by UNKNOWN port 65535"

// afterTheReason matches the lines that follow from any failure of the hop.
var afterTheReason = regexp.MustCompile(`(?m)^(stdio forwarding failed|kex_exchange_identification: .*|` + hopEnded + `)\r?$`)

// HopFailed reports whether a login failed before it reached the host, at the machine in between.
func HopFailed(message string) bool { return strings.Contains(message, hopEnded) }

// HopReason returns the hop's last words in the output of a failed login, or "" if it has none.
func HopReason(output string) string {
	said := strings.TrimSpace(afterTheReason.ReplaceAllString(output, ""))
	return said[strings.LastIndex(said, "\n")+1:]
}
