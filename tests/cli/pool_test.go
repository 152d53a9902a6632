package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const poolHead = "apiVersion: kud/v1\nkind: ClusterPool\nname: ci\n"

func TestPoolPlanFindsAHostInTwoSlotsOfAnyForm(t *testing.T) {
	dir := newRoot(t)
	write(t, filepath.Join(dir, "output.json"), `{"kubeone_hosts": {"value": {"control_plane": {"private_address": ["192.0.2.2"], "hostnames": ["t1"]}}}}`)
	file := func(more string) string {
		return write(t, filepath.Join(dir, "pool.yaml"), poolHead+"slots:\n- {name: ini, inventory: hosts.ini}\n- {name: tf, terraform: output.json}\n- {name: own, "+more+"}\n")
	}
	for more, want := range map[string]string{
		"hosts: [{name: x, address: 192.0.2.1, port: 22, roles: [etcd]}]": "pool.yaml:7: slot own: the host 192.0.2.1 is in the slot ini too",
		"hosts: [{name: 192.0.2.2, roles: [etcd]}]":                       "slot own: the host 192.0.2.2 is in the slot tf too",
		"inventory: missing.ini":                                          "slot own: the inventory is missing",
	} {
		stdout, _ := kud(t, 2, "kud", "pool", "plan", "-f", file(more))
		require.Contains(t, stdout, want)
		_, stderr := kud(t, 2, "kud", "pool", "apply", "-f", file(more))
		require.Contains(t, stderr, want)
	}
	for _, more := range []string{"hosts: [{name: n1, address: 192.0.2.1, port: 2222, roles: [etcd]}]", "inventory: hosts.ini, bastion: {address: 192.0.2.9}"} {
		stdout, _ := kud(t, 0, "kud", "pool", "plan", "-o", "json", "-f", file(more))
		var plan struct{ Slots []map[string]any }
		require.NoError(t, json.Unmarshal([]byte(stdout), &plan))
		require.Equal(t, map[string]any{"name": "ini", "manifests": []any{}, "spec": map[string]any{
			"apiVersion": "kud/v1", "kind": "Cluster", "name": "ci-ini", "inventory": "hosts.ini",
		}}, plan.Slots[0])
	}
	stdout, _ := kud(t, 0, "kud", "pool", "status", "-f", dir)
	require.Regexp(t, `tf +empty`, stdout)
	_, stderr := kud(t, 2, "kud", "apply", "-f", filepath.Join(dir, "pool.yaml"))
	require.Contains(t, stderr, "describes a pool")
	require.NoDirExists(t, filepath.Join(dir, "..", "_pools"))
}

// readyPool writes the state of a pool whose clusters are all ready. A stand-in for their API servers lists one Ready node.
func readyPool(t *testing.T, clusters int) {
	root := filepath.Dir(newRoot(t))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.HasSuffix(r.URL.Path, "/nodes") {
			_, _ = io.WriteString(w, `{"items": [{"metadata": {"name": "n1"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}]}`)
		} else {
			_, _ = io.WriteString(w, "{}")
		}
	}))
	t.Cleanup(server.Close)
	var slots []string
	for i := range clusters {
		slots = append(slots, fmt.Sprintf(`"s%d": {"phase": "ready"}`, i))
		write(t, filepath.Join(root, fmt.Sprint("ci-s", i), "artifacts", "admin.conf"),
			fmt.Sprintf("{current-context: s%d, contexts: [{name: s%[1]d, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", i, server.URL))
	}
	write(t, filepath.Join(root, "_pools", "ci", "pool.json"), `{"format": 1, "file": "/gone/pool.yaml", "slots": {`+strings.Join(slots, ",")+"}}")
}

// poolProcess runs a command in a process of its own, and kills that after a time unless it is 0.
func poolProcess(killAfter time.Duration, args ...string) (stdout []byte, err error) {
	var out bytes.Buffer
	cmd := exec.Command(os.Args[0], append([]string{"pool", "--name", "ci", "-o", "json"}, args...)...)
	cmd.Env, cmd.Stdout = append(os.Environ(), asKud+"=1"), &out
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if killAfter > 0 {
		defer time.AfterFunc(killAfter, func() { _ = cmd.Process.Kill() }).Stop()
	}
	err = cmd.Wait()
	return out.Bytes(), err
}

type grant struct{ Claim, Slot, Kubeconfig string }

// claims returns each claim's slot, and the number of slots in each state.
func claims(t *testing.T) (slots map[string]string, states map[string]int) {
	stdout, _ := kud(t, 0, "kud", "pool", "status", "--name", "ci", "-o", "json")
	var status struct {
		Slots []struct {
			Name, State string
			Claim       *struct{ Name string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &status))
	slots, states = map[string]string{}, map[string]int{}
	for _, slot := range status.Slots {
		if states[slot.State]++; slot.Claim != nil {
			require.NotContains(t, slots, slot.Claim.Name, "a claim is doubled")
			slots[slot.Claim.Name] = slot.Name
		}
	}
	return slots, states
}

func TestFiftyClaimantsNeverShareACluster(t *testing.T) {
	readyPool(t, 40)
	answers := make([][]byte, 50)
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() { answers[i], _ = poolProcess(0, "claim") })
	}
	all.Wait()
	told := map[string]string{}
	for _, answer := range answers {
		if got := (grant{}); json.Unmarshal(answer, &got) == nil {
			require.Contains(t, got.Kubeconfig, "current-context: "+got.Slot+",")
			told[got.Claim] = got.Slot
		}
	}
	recorded, states := claims(t)
	require.Equal(t, recorded, told)
	require.Equal(t, map[string]int{"claimed": 40}, states)
}

func TestSIGKILLNeitherLosesNorDoublesAClaim(t *testing.T) {
	const clusters = 30
	readyPool(t, clusters)
	random, told, killed := rand.New(rand.NewPCG(8, 50)), map[string]string{}, 0
	// The time to the kill homes in on the end of a run, where the state is written.
	limit := 10 * time.Millisecond
	untilItPasses := func(check func(), args ...string) []byte {
		for {
			answer, err := poolProcess(limit-time.Duration(random.Int64N(int64(limit/4))), args...)
			if check(); err == nil {
				limit = limit * 4 / 5
				return answer
			}
			require.ErrorContains(t, err, "killed")
			killed, limit = killed+1, limit*11/10
		}
	}
	for i := range clusters {
		name, first := fmt.Sprint("job-", i), ""
		var got grant
		require.NoError(t, json.Unmarshal(untilItPasses(func() {
			recorded, states := claims(t)
			require.True(t, first == "" || recorded[name] == first)
			first = recorded[name]
			require.Equal(t, []int{len(recorded), clusters}, []int{states["claimed"], states["ready"] + states["claimed"] + states["used"]})
			delete(recorded, name)
			require.Equal(t, told, recorded)
		}, "claim", name), &got))
		require.Equal(t, first, got.Slot)
		if told[name] = got.Slot; i%3 == 0 {
			untilItPasses(func() { claims(t) }, "release", "--later", name)
			delete(told, name)
		}
	}
	_, states := claims(t)
	require.Equal(t, map[string]int{"claimed": 20, "used": 10}, states)
	require.Greater(t, killed, clusters)
}
