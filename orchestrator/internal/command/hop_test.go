package command

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The real ssh runs a stand-in for the hop, which fails in the words of ssh and connects to nothing.
func TestAFailureAtTheBastionHasItsReason(t *testing.T) {
	for name, c := range map[string]struct{ printed, message, hint string }{
		"another key": {"Host key for gate has changed.\nHost key verification failed.", "at the bastion: Host key verification failed.", "ssh-keygen -R"},
		"no login":    {"me@gate: Permission denied (publickey).", "at the bastion: me@gate: Permission denied (publickey).", "ansible_user"},
		"no way on": {
			"channel 0: open failed: connect failed: No route to host\nstdio forwarding failed",
			"at the bastion: channel 0: open failed: connect failed: No route to host", "ansible_host",
		},
		"no word": {"", "Connection closed by UNKNOWN port 65535", "ansible_host"},
	} {
		t.Run(name, func(t *testing.T) {
			hop := write(t, filepath.Join(t.TempDir(), "hop"), "#!/bin/sh\nread -r banner\ncat \"$0.says\" >&2\nexit 255\n")
			require.NoError(t, os.Chmod(hop, 0o700))
			write(t, hop+".says", c.printed+"\n")
			s := loaded(t, map[string]string{"hosts.ini": twoHosts + fmt.Sprintf("[all:vars]\nansible_ssh_common_args='-o ProxyCommand=%s'\n", hop)}, nil)

			require.Error(t, s.preflight().Run(t.Context(), s.request.output()))
			found := s.Observed.Silent
			require.Len(t, found, 1)
			require.Contains(t, found[0].Message, "n2")
			require.Contains(t, found[0].Message, ": "+c.message)
			require.Contains(t, found[0].Hint, c.hint)
		})
	}
}
