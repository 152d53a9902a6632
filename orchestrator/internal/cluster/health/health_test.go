package health

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestReadyNodes(t *testing.T) {
	node := func(name string, ready corev1.ConditionStatus) (n corev1.Node) {
		n.Name, n.Status.Conditions = name, []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, Message: "no network"}}
		return n
	}
	a, b, sick := node("a", corev1.ConditionTrue), node("b", corev1.ConditionTrue), node("sick", corev1.ConditionFalse)

	names, err := readyNodes([]corev1.Node{a, sick}, []string{"a"}, false)
	require.NoError(t, err, "a node outside the inventory is not kud's concern")
	require.Equal(t, []string{"a"}, names)

	names, err = readyNodes([]corev1.Node{a, b}, []string{"renamed-a", "renamed-b"}, true)
	require.NoError(t, err)
	require.Equal(t, []string{"a", "b"}, names)

	_, err = readyNodes([]corev1.Node{a, sick}, []string{"a", "sick"}, false)
	require.EqualError(t, err, "node sick: no network")

	_, err = readyNodes([]corev1.Node{a, b}, []string{"a", "c"}, false)
	require.ErrorContains(t, err, "none named c", "a stranger must not make up the number")
}
