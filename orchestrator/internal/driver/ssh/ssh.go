// Package ssh builds OpenSSH's options: host keys, the bastion and the tunnel.
package ssh

import (
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Login is how Ansible would log in to a host.
type Login struct {
	Address string `json:"address"`
	Port    string `json:"port"`
	User    string `json:"user"`
	Key     string `json:"key"`
	// Args holds the host's further ssh arguments, as a shell would split them.
	Args string `json:"args"`
	// Connection names Ansible's connection plugin.
	Connection string `json:"connection"`
}

var jumpOption = regexp.MustCompile(`(?i:ProxyCommand|ProxyJump)|(^|\s)-J`)

// Jumps reports whether the login goes through another host.
func (l Login) Jumps() bool { return jumpOption.MatchString(l.Args) }

// A connection is given up after this many probes, this many seconds apart.
const (
	AliveCount    = "5"
	AliveInterval = "10"
)

// Options returns the options of every connection. New host keys are accepted
// into knownHosts; a key that differs from one there, or in the user's own
// file, is refused. An empty knownHosts turns the checking off.
func Options(knownHosts string) []string {
	options := []string{
		// A dead link shows within two minutes: first the shared connection gives up, then a new one.
		"-o", "ConnectTimeout=15", "-o", "ConnectionAttempts=2",
		"-o", "ServerAliveInterval=" + AliveInterval, "-o", "ServerAliveCountMax=" + AliveCount,
	}
	if knownHosts == "" {
		return append(options, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null")
	}
	return append(options, "-o", "StrictHostKeyChecking=accept-new", "-o", "UserKnownHostsFile="+withoutTokens(knownHosts)+" ~/.ssh/known_hosts")
}

// ThroughBastion returns the arguments that route a connection through a
// bastion. ProxyJump would not do: it passes no option on to the first hop.
func ThroughBastion(bastion Login, options []string) string {
	hop := func(words ...string) string {
		return strings.ReplaceAll(shellescape.QuoteCommand(words), "%", "%%")
	}
	command := hop(slices.Concat([]string{"ssh"}, options, bastion.flags())...) + " -W '[%h]:%p' " + hop("--", bastion.Address)
	return shellescape.QuoteCommand([]string{"-o", "ProxyCommand=" + command})
}

func (l Login) flags() []string {
	flags := []string{"-o", "BatchMode=yes"}
	for _, flag := range [][2]string{{"-p", l.Port}, {"-l", l.User}, {"-i", l.Key}} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	return flags
}
