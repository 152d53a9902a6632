package steps_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clienttesting "k8s.io/client-go/testing"

	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/steps/katapolicy"
)

const policies, bindings = "mutatingadmissionpolicies", "mutatingadmissionpolicybindings"

var policyAPI = schema.GroupVersion{Group: "admissionregistration.k8s.io", Version: "v1beta1"}

type admitting struct {
	*site
	api *fakeAPI
	// deaf is set for an API server that stores the policy and ignores it.
	deaf bool
}

// newAdmission adds what an API server and its controllers do for a new namespace and a new pod. Only the lab evaluates the policy.
func newAdmission(t *testing.T) *admitting {
	a := &admitting{site: newSite(t), api: newAPI(
		&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "kata-qemu"}},
		&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "kata-clh"}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "users"}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: "kud-webhook-1"}},
	)}
	a.api.serve(policyAPI.String(), metav1.APIResource{Name: policies})
	a.api.PrependReactor("create", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		switch object := action.(clienttesting.CreateAction).GetObject().(type) {
		case *corev1.Namespace:
			object.Name = object.GenerateName + "1"
			return true, object, a.api.Tracker().Add(object)
		case *corev1.Pod:
			if policy := a.object(policies); policy != nil && a.object(bindings) != nil && !a.deaf {
				object.Spec.RuntimeClassName = new(policy.GetAnnotations()["kud/runtime-class"])
			}
			return true, object, nil
		}
		return false, nil, nil
	})
	return a
}

func (a *admitting) object(resource string) metav1.Object {
	found, _ := a.api.dynamic.Tracker().Get(policyAPI.WithResource(resource), "", "kud-kata-webhook")
	object, _ := found.(metav1.Object)
	return object
}

func (a *admitting) steps(class string, permanent bool) *katapolicy.Steps {
	return &katapolicy.Steps{API: a.api, Class: class, Permanent: permanent}
}

// requireLifetimes takes the policy's and the binding's, or none. No scratch namespace may be left.
func (a *admitting) requireLifetimes(want ...string) {
	a.Helper()
	var lifetimes []string
	for _, resource := range []string{policies, bindings} {
		if object := a.object(resource); object != nil {
			lifetimes = append(lifetimes, object.GetLabels()["kud/lifetime"])
		}
	}
	require.Equal(a, want, lifetimes)
	left, err := a.api.client.Namespaces(a.Context())
	require.NoError(a, err)
	require.Equal(a, []string{"users"}, left)
}

func TestATemporaryPolicyGoesAfterItsRunOrBeforeTheNext(t *testing.T) {
	a := newAdmission(t)
	steps := a.steps("kata-qemu", false)
	require.NoError(t, a.run(steps.Enable()))
	require.Equal(t, "kata-qemu", steps.ActiveClass())
	a.requireLifetimes("temporary", "temporary")
	require.NoError(t, a.run(steps.Reset()))
	a.requireLifetimes()

	require.NoError(t, a.run(steps.Enable()))
	killed := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "kud-test-1", Labels: map[string]string{"kud/scratch": "true"}}}
	require.NoError(t, a.api.Tracker().Add(killed))
	require.NoError(t, a.run(a.steps("", false).Leftovers()))
	a.requireLifetimes()
}

func TestAPermanentPolicyOutlastsATemporaryOne(t *testing.T) {
	a := newAdmission(t)
	require.NoError(t, a.run(a.steps("kata-clh", true).Enable()))
	later := a.steps("kata-qemu", false)
	require.NoError(t, errors.Join(a.run(later.Leftovers()), a.run(later.Enable()), a.run(later.Reset())))
	require.Equal(t, "kata-clh", later.ActiveClass())
	a.requireLifetimes("permanent", "permanent")
}

func TestNoPolicyStaysThatIsNotProven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission(t)
		require.ErrorContains(t, a.run(a.steps("kata-absent", false).Enable()), "the webhook would refuse every pod")
		a.requireLifetimes()

		steps := a.steps("kata-qemu", true)
		a.deaf = true
		require.ErrorContains(t, a.run(steps.Enable()), "the change to the webhook has no effect")
		require.Empty(t, steps.ActiveClass())
		a.requireLifetimes()
	})
}

func TestAPolicyThatCannotBeRemovedIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmission(t)
		steps := a.steps("kata-qemu", false)
		require.NoError(t, a.run(steps.Enable()))
		refuse(&a.api.dynamic.Fake, "delete-collection", bindings)
		require.ErrorContains(t, a.run(steps.Reset()), "the temporary webhook may still be there")
		a.requireLifetimes("temporary", "temporary")

		// kubespray may be what repairs the API server.
		require.ErrorAs(t, a.run(steps.Leftovers()), new(engine.Skip))
		a.api.down = errors.New("no connection")
		require.ErrorAs(t, a.run(steps.Leftovers()), new(engine.Skip))
	})
}

func TestWithoutThePolicyAPIOnlyAPermanentPolicyFails(t *testing.T) {
	a := newAdmission(t)
	a.api.Resources = nil
	require.ErrorAs(t, a.run(a.steps("kata-qemu", false).Enable()), new(engine.Skip))
	require.ErrorIs(t, a.run(a.steps("kata-qemu", true).Enable()), kata.ErrNoPolicyAPI)
	require.NoError(t, a.run(a.steps("kata-qemu", false).Reset()))
}
