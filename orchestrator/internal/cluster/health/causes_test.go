package health

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/report/diagnose"
)

// checkOf returns a check whose API server is the handler.
func checkOf(t *testing.T, limit time.Duration, handler http.HandlerFunc) *Check {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: a,
  clusters: [{name: a, cluster: {server: %q}}], contexts: [{name: a, context: {cluster: a}}]}`, server.URL), 0o600))
	client, err := kube.Open(path)
	require.NoError(t, err)
	return &Check{Client: client, Limit: limit}
}

var probe = corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe-0", Namespace: "health"}, Spec: corev1.PodSpec{NodeName: "n2"}}

func TestAKubeletWithoutACertificateIsNotBlamedOnTheNetwork(t *testing.T) {
	check := checkOf(t, 0, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = fmt.Fprint(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 500,
			"message": "error dialing backend: remote error: tls: internal error"}`)
	})
	pods := []corev1.Pod{probe, probe}
	for _, err := range []error{check.proveNetwork(t.Context(), pods), check.proveDNS(t.Context(), pods)} {
		require.ErrorContains(t, err, "cannot run a command in a pod on n2")
		require.NotContains(t, err.Error(), "Check the")
		require.Contains(t, diagnose.Explain(err.Error()).Cause, "no serving certificate")
	}
}

func TestOnlyAnUnreachableKubeletEndsTheWaitEarly(t *testing.T) {
	check := Check{Limit: time.Hour}
	for message, wantTries := range map[string]int{"error dialing backend: EOF": 1, "wget: download timed out": 3} {
		tries := 0
		err := check.awaitExec(t.Context(), &probe, 0, func(context.Context) error {
			if tries++; tries == 3 {
				return nil
			}
			return markBackendError(errors.New(message))
		})
		require.Equal(t, wantTries, tries, message)
		require.Equal(t, wantTries == 1, err != nil, message)
	}
}

func TestALostFirstPacketCostsOneSecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limits []int
		check := Check{Limit: time.Hour}
		require.NoError(t, check.fromEach(t.Context(), []corev1.Pod{probe}, func(_ context.Context, _, seconds int) error {
			if limits = append(limits, seconds); len(limits) < 5 {
				return errors.New("wget: download timed out")
			}
			return nil
		}))
		require.Equal(t, []int{1, 2, 4, 8, 8}, limits)
	})
}

func TestADNSLoopIsReadFromTheLog(t *testing.T) {
	crashed := probe
	crashed.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 4}}
	for log, want := range map[string]bool{`plugin/loop: Loop (127.0.0.1:5 -> :53) detected for zone ".", see`: true, "no memory": false} {
		check := checkOf(t, 0, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/log") {
				_, _ = fmt.Fprintln(w, log)
				return
			}
			_ = json.NewEncoder(w).Encode(corev1.PodList{Items: []corev1.Pod{crashed}})
		})
		err := check.withDNSLoop(t.Context(), errors.New("coredns has no ready pod"))
		require.ErrorContains(t, err, "coredns has no ready pod")
		require.Equal(t, want, strings.Contains(diagnose.Explain(err.Error()).Fix, "upstream_dns_servers"))
		require.NoError(t, check.withDNSLoop(t.Context(), nil))
	}
}
