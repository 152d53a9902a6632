package kata

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"kud/orchestrator/internal/driver/kube"
)

func TestOnlyANewNodeWithoutKataIsLate(t *testing.T) {
	installed := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	node := func(name string, joined time.Duration, labels map[string]string) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, CreationTimestamp: metav1.NewTime(installed.Add(joined))}}
	}
	api := fake.NewClientset(node("left-out", -time.Hour, nil), node("in-time", time.Second, map[string]string{readyLabel: "true"}))
	fault, err := findLateNode(t.Context(), &kube.Client{Interface: api}, installed)
	require.NoError(t, err)
	require.Empty(t, fault)

	require.NoError(t, api.Tracker().Add(node("late", time.Hour, nil)))
	fault, err = findLateNode(t.Context(), &kube.Client{Interface: api}, installed)
	require.NoError(t, err)
	require.Equal(t, "the node late has joined since Kata was installed", fault)
}
