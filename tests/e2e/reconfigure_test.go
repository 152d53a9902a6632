//go:build lab

package e2e

import (
	"testing"

	"kud/tests/lab"
)

// TestReconfigure changes a running cluster of three control-plane hosts and a worker.
func TestReconfigure(t *testing.T) {
	j := newStory(t, lab.Options{Nodes: 4, LocalBalancer: true}, "KUD_HEALTH_TIMEOUT=4m")
	file := j.describe("inventory: hosts.ini\naddons: [web]")
	chapters{
		{"install", func(t *testing.T) {
			j.setHosts(3, j.Nodes...)
			j.kud(0, "apply", "-f", file)
		}},
	}.tell(j)
}
