package health

import (
	"testing"
	"time"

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

func TestDNSIsNotHealthyBetweenTwoCrashes(t *testing.T) {
	ago := func(seconds int) metav1.Time {
		return metav1.NewTime(time.Now().Add(-time.Duration(seconds) * time.Second))
	}
	for name, c := range map[string]struct {
		lived, up, status int
		crashing          bool
	}{
		"a loop":               {lived: 4, up: 2, status: 1, crashing: true},
		"a clock that is fast": {lived: 4, up: -5, status: 1, crashing: true},
		"a loop that is over":  {lived: 4, up: 600, status: 1},
		"a reboot":             {lived: 900, up: 2, status: 255},
		"a clean exit":         {lived: 4, up: 2},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "coredns-a", Namespace: systemNamespace, Labels: map[string]string{"k8s-app": "kube-dns"}}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(c.up)}},
			LastTerminationState: corev1.ContainerState{
				Terminated: &corev1.ContainerStateTerminated{ExitCode: int32(c.status), StartedAt: ago(1000 + c.lived), FinishedAt: ago(1000)},
			},
		}}
		require.Equal(t, c.crashing, hasJustCrashed(pod), name)
		if c.crashing {
			var summary Summary
			check := Check{Client: &kube.Client{Interface: fake.NewClientset(pod)}}
			require.NoError(t, check.inspectDNS(t.Context(), &summary, "lab"))
			require.Contains(t, summary.Fault, "coredns-a has just crashed", name)
		}
	}
}
