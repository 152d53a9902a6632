package command

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"kud/orchestrator/internal/cluster"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/driver/ansible"
)

const stageOneFile = `
- hosts: n1
  gather_facts: false
  vars: {ansible_connection: local, ansible_python_interpreter: "{{ ansible_playbook_python }}"}
  tasks:
  - {kud_stage: {files: ["{{ file }}"], proxies: {no_proxy: 127.0.0.1}, validate_certs: true, retries: 4, delay: 0}, register: staged}
  - {set_stats: {per_host: true, data: {kud_report: {faults: "{{ staged.faults }}"}}}}
`

func TestStagingDownloadsAsKubesprayDoes(t *testing.T) {
	s := loaded(t, map[string]string{"hosts.ini": twoHosts}, nil)
	play := write(t, s.work.Path("playbooks", "one.yml"), stageOneFile)
	owner, err := user.Current()
	require.NoError(t, err)
	const content = "shorter than its gzip"
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(content))
	require.NoError(t, packer.Close())

	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	body := func(encoding, text string, missing int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			w.Header().Set("Content-Length", strconv.Itoa(len(text)))
			_, _ = w.Write([]byte(text[:len(text)-missing]))
		}
	}
	for name, c := range map[string]struct {
		// The last answer repeats.
		answers  []http.HandlerFunc
		requests int
		fault    string
		certain  bool
	}{
		"a gzip body": {answers: []http.HandlerFunc{body("gzip", packed.String(), 0)}, requests: 1},
		"faults that pass": {
			answers: []http.HandlerFunc{status(503), status(404), body("", content, 1), body("", "other", 0), body("", content, 0)}, requests: 5,
		},
		"a missing file":  {answers: []http.HandlerFunc{status(404)}, requests: 5, fault: "HTTP Error 404", certain: true},
		"a cut gzip body": {answers: []http.HandlerFunc{body("gzip", packed.String(), 12)}, requests: 5, fault: "ended before"},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				c.answers[min(int(requests.Add(1)), len(c.answers))-1](w, r)
			}))
			defer server.Close()
			dest := filepath.Join(t.TempDir(), "file")
			reports, err := s.nodes.Run(t.Context(), cluster.Playbook{Playbook: ansible.Playbook{Path: play, Vars: map[string]any{"file": map[string]any{
				"url": server.URL, "dest": dest, "checksum": fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))),
				"owner": owner.Username, "mode": "0644", "unarchive": false,
			}}}}, silent{})
			require.NoError(t, err)
			var report struct {
				Faults []struct {
					Message string
					Certain bool
				}
			}
			require.NoError(t, json.Unmarshal(reports["n1"], &report))

			require.EqualValues(t, c.requests, requests.Load())
			if c.fault != "" {
				require.Len(t, report.Faults, 1)
				require.Contains(t, report.Faults[0].Message, c.fault)
				require.Equal(t, c.certain, report.Faults[0].Certain)
				require.NoFileExists(t, dest)
				return
			}
			require.Empty(t, report.Faults)
			saved, err := os.ReadFile(dest)
			require.NoError(t, err)
			require.Equal(t, content, string(saved))
		})
	}
}
