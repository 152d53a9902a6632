package kata

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/driver/kube"
)

func TestANodeThatTheJobsShouldHaveReachedIsMissed(t *testing.T) {
	client := &kube.Client{Interface: fake.NewClientset(
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "done", Labels: map[string]string{readyLabel: "true", "pool": "a"}}},
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "late", Labels: map[string]string{"pool": "b"}}},
		&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "tainted", Labels: map[string]string{"pool": "a"}},
			Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}},
		},
	)}
	const onlyA = "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [a]}]}]}}}"
	for text, missed := range map[string]string{
		"{affinity: {}, nodeSelector: {}, job: {nodes: [], parallelism: 100}}": "late",
		"nodeSelector: {pool: a}": "",
		"affinity: " + onlyA:      "",
		"{nodeSelector: {pool: a}, tolerations: [{operator: Exists}]}": "tainted",
		"job: {nodes: [done]}":                    "",
		"job: {nodes: [tainted]}":                 "tainted",
		"node-feature-discovery: {enabled: true}": "",
	} {
		var values map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(text), &values))
		fault, err := findMissedNode(t.Context(), client, values)
		require.NoError(t, err, text)
		if missed != "" {
			missed = "the chart's jobs have missed the node " + missed
		}
		require.Equal(t, missed, fault, text)
	}
}
