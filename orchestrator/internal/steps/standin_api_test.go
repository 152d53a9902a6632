package steps_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	fakediscovery "k8s.io/client-go/discovery/fake"
	fakedynamic "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	fakerest "k8s.io/client-go/rest/fake"
	clienttesting "k8s.io/client-go/testing"

	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state"
)

// fakeAPI stands in for the API server: client-go's fakes, and the little that they lack. The two clients keep their objects apart.
type fakeAPI struct {
	*fake.Clientset
	dynamic   *fakedynamic.FakeDynamicClient
	discovery *fakediscovery.FakeDiscovery
	client    *kube.Client
	// down is the error of Connect.
	down error
}

func newAPI(objects ...runtime.Object) *fakeAPI {
	api := &fakeAPI{Clientset: fake.NewClientset(objects...), dynamic: fakedynamic.NewSimpleDynamicClient(runtime.NewScheme())}
	api.discovery = &fakediscovery.FakeDiscovery{Fake: &api.Fake}
	api.dynamic.PrependReactor("patch", "*", api.apply)
	api.dynamic.PrependReactor("delete-collection", "*", api.deleteCollection)
	api.client = kube.New(api, api.dynamic)
	return api
}

func (a *fakeAPI) Connect(context.Context, time.Duration, *engine.Output) (*kube.Client, error) {
	if a.down != nil {
		return nil, a.down
	}
	return a.client, nil
}

func (a *fakeAPI) Disconnect() {}

func (a *fakeAPI) serve(groupVersion string, resources ...metav1.APIResource) {
	a.Resources = append(a.Resources, &metav1.APIResourceList{GroupVersion: groupVersion, APIResources: resources})
}

func (a *fakeAPI) Discovery() discovery.DiscoveryInterfaces { return restDiscovery{a.discovery} }

// restDiscovery also answers by REST, where the fake has no client.
type restDiscovery struct{ *fakediscovery.FakeDiscovery }

func (d restDiscovery) RESTClient() rest.Interface {
	answer := func(request *http.Request) (*http.Response, error) {
		list, err := d.ServerResourcesForGroupVersion(strings.TrimPrefix(request.URL.Path, "/apis/"))
		if apierrors.IsNotFound(err) {
			return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
		}
		body, failed := json.Marshal(list)
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, errors.Join(err, failed)
	}
	return &fakerest.RESTClient{NegotiatedSerializer: scheme.Codecs.WithoutConversion(), Client: fakerest.CreateHTTPClient(answer)}
}

// apply is server-side apply with one manager: it creates or replaces.
func (a *fakeAPI) apply(action clienttesting.Action) (bool, runtime.Object, error) {
	object, tracker := &unstructured.Unstructured{}, a.dynamic.Tracker()
	err := object.UnmarshalJSON(action.(clienttesting.PatchAction).GetPatch())
	if err == nil {
		err = tracker.Create(action.GetResource(), object, action.GetNamespace())
	}
	if apierrors.IsAlreadyExists(err) {
		err = tracker.Update(action.GetResource(), object, action.GetNamespace())
	}
	return true, object, err
}

// deleteCollection needs a name among the selectors.
func (a *fakeAPI) deleteCollection(action clienttesting.Action) (bool, runtime.Object, error) {
	selectors, tracker := action.(clienttesting.DeleteCollectionAction).GetListRestrictions(), a.dynamic.Tracker()
	name, named := selectors.Fields.RequiresExactMatch("metadata.name")
	if !named {
		return true, nil, errors.New("this would delete the objects of others")
	}
	object, _ := tracker.Get(action.GetResource(), action.GetNamespace(), name)
	if object == nil || !selectors.Labels.Matches(labels.Set(object.(metav1.Object).GetLabels())) {
		return true, nil, nil
	}
	return true, nil, tracker.Delete(action.GetResource(), action.GetNamespace(), name)
}

func refuse(client *clienttesting.Fake, verb, resource string) {
	client.PrependReactor(verb, resource, func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, errors.New("the API server refuses")
	})
}

// packedRecord returns the content of the Secret kud-record.
func (s *site) packedRecord(api *fakeAPI) []byte {
	secret, err := api.CoreV1().Secrets("kube-system").Get(s.Context(), "kud-record", metav1.GetOptions{})
	require.NoError(s, err)
	return secret.Data["record"]
}

func (s *site) shared(api *fakeAPI) state.Shared {
	shared, err := state.DecodeShared(s.packedRecord(api))
	require.NoError(s, err)
	return shared
}
