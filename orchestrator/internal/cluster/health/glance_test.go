package health

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"kud/orchestrator/internal/driver/kube"
)

func TestASummaryMissesNoComponent(t *testing.T) {
	for broken, want := range map[string]string{
		"": "", "kube-apiserver": "kube-apiserver has no pod on c1", "kube-scheduler": "kube-scheduler has no pod on c1", "kube-proxy": "kube-proxy has no pod on c1",
		"kube-controller-manager": "kube-controller-manager has no pod on c1", "etcd": "etcd on c1 is not ready: Pending",
	} {
		objects := []runtime.Object{
			&corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: "c1", Labels: map[string]string{controlPlaneRole: ""}},
				Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
			},
			&corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: "kubeadm-config", Namespace: systemNamespace},
				Data:       map[string]string{"ClusterConfiguration": "networking: {dnsDomain: lab}"},
			},
		}
		for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "etcd"} {
			pod := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: systemNamespace, Labels: map[string]string{"tier": "control-plane", "component": name, "k8s-app": name}},
				Spec:       corev1.PodSpec{NodeName: "c1"}, Status: corev1.PodStatus{Phase: corev1.PodPending},
			}
			if name != broken {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			}
			if name != broken || name == "etcd" {
				objects = append(objects, pod)
			}
		}
		check := Check{Client: &kube.Client{Interface: fake.NewClientset(objects...)}, Members: []string{"c1"}, NeedsProxy: true}
		summary, err := check.Summary(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, summary.Fault)

		check.NeedsDNS = true
		summary, err = check.Summary(t.Context())
		require.NoError(t, err)
		require.NotEmpty(t, summary.Fault)
	}
}
