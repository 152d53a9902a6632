//go:build lab

package e2e

import (
	"strings"
	"testing"
)

// testHealthCanFail breaks the cluster in a way for each proof.
func testHealthCanFail(t *testing.T, s *site) {
	j := s.newJob(t, "KUD_KATA=false")
	check := []string{"test", "--name", "lab", "--health-timeout", "12s"}

	j.kud(1, append(check, "--test-image", "10.77.0.1:5000/absent:1")...).requireSaid("no pod starts", "absent:1", "KUD_TEST_IMAGE")

	const isolate = " FORWARD -t mangle -p tcp --dport 8080 -j DROP"
	s.on(t, "node2", "iptables -I"+isolate)
	r := j.command(check...)
	_ = r.Run()
	s.on(t, "node2", "iptables -D"+isolate)
	r.requireExit(1).requireSaid("does not reach the pod")

	s.kubectl(t, "-n kube-system scale deployment coredns --replicas 0; kubectl -n kube-system delete pods -l k8s-app=kube-dns --force")
	r = j.command(check...)
	_ = r.Run()
	s.kubectl(t, "-n kube-system scale deployment coredns --replicas 2")
	r.requireExit(1).requireSaid("pods on different nodes reach each other", "does not resolve", "CoreDNS")

	j.kud(0, "test", "--name", "lab").requireSaid("service DNS resolves on every node")

	// node2 again, under a name that never joined.
	hosts := j.read(j.path("hosts.ini"))
	_, address, _ := strings.Cut(hosts, "node2 ")
	address, _, _ = strings.Cut(address, "\n")
	j.write(j.path("hosts.ini"), hosts+"\n[kube_node]\nghost "+address+"\n")
	j.kud(1, "test", "--name", "lab", "--health-timeout", "1s").requireSaid("2 of 3 nodes, and none named ghost")
}
