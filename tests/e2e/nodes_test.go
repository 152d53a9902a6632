//go:build lab

package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func (j *job) check(code int) (findings []string) {
	var report struct {
		Findings []struct{ Check, Severity, Host string }
	}
	require.NoError(j.t, json.Unmarshal(j.kud(code, "check", "--name", "lab", "--kata=false", "-o", "json").stdout.Bytes(), &report))
	for _, finding := range report.Findings {
		if finding.Host != "" && finding.Check != "cgroup" && finding.Check != "disk" { // those two are the machine's
			findings = append(findings, finding.Severity+" "+finding.Host+" "+finding.Check)
		}
	}
	return findings
}

// testNodeFaults needs nodes that hold no cluster, and leaves them as they were.
func testNodeFaults(t *testing.T, s *site) {
	j := s.newJob(t)
	require.Empty(t, j.check(0))

	const filter = " INPUT -s 10.77.0.12 -p tcp --dport 6443 -j DROP"
	for _, fault := range []struct{ node, cause, mend string }{
		{"node2", "systemd-run --unit squatter python3 -m http.server 10250; until ss -ltn | grep -q :10250; do sleep 0.1; done", "systemctl stop squatter"},
		{"node2", "cp /etc/machine-id /run/id; echo " + s.on(t, "node1", "cat /etc/machine-id") + " >/etc/machine-id", "cat /run/id >/etc/machine-id"},
		{"node1", "iptables -I" + filter, "iptables -D" + filter},
		{"node1", "mkdir -p /var/lib/etcd/member", "rm -r /var/lib/etcd"},
		{"node1", "iptables -I OUTPUT -p tcp --dport 8080 -j DROP", "iptables -D OUTPUT -p tcp --dport 8080 -j DROP"},
		// The nodes share one clock, and the lab has no ufw or docker, so these three are stand-ins.
		{"node2", `printf '#!/bin/sh\nexec /bin/date -d "10 minutes" "$@"\n' >/usr/local/bin/date; chmod +x /usr/local/bin/date`, "rm /usr/local/bin/date"},
		{"node2", "mkdir -p /etc/ufw; echo ENABLED=yes >/etc/ufw/ufw.conf", "rm /etc/ufw/ufw.conf"},
		{"node2", "systemd-run --unit docker sleep infinity", "systemctl stop docker"},
	} {
		s.on(t, fault.node, fault.cause)
		t.Cleanup(func() { s.on(t, fault.node, fault.mend) })
	}
	s.on(t, "node2", "touch /run/before")

	require.ElementsMatch(t, []string{
		"error node2 ports", "error node2 machine-id", "error node2 reach", "error node1 etcd-data",
		"error node1 mirror", "error node2 clock", "warning node2 firewall", "error node2 runtime-change",
	}, j.check(2))
	require.NoDirExists(t, j.path("log"))

	r := j.kud(2, "apply", "--name", "lab").requireSaid("port 10250 is taken by python3", "--skip-check runtime-change")
	require.NotContains(t, r.stdout.String(), "==> preconfigure")
	require.Empty(t, s.on(t, "node2", "find /etc /usr /opt /home /root /var/lib -xdev -newer /run/before -not -path '/var/lib/systemd/*' -not -path '/var/lib/wtmpdb*'"))
}
