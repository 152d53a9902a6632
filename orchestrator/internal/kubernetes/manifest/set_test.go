package manifest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASetIgnoresOnlyTheVersionOfAnAPI(t *testing.T) {
	set := SetOf([]Ref{{APIVersion: "batch/v1beta1", Kind: "CronJob", Namespace: "a", Name: "x"}, {APIVersion: "v1", Kind: "Node", Name: "x"}})
	same := []Ref{{APIVersion: "batch/v1", Kind: "CronJob", Namespace: "a", Name: "x"}, {APIVersion: "v1", Kind: "Node", Name: "x"}}
	others := []Ref{
		{APIVersion: "example.com/v1", Kind: "Node", Name: "x"},
		{APIVersion: "batch/v1", Kind: "CronJob", Namespace: "b", Name: "x"},
		{APIVersion: "batch/v1", Kind: "Job", Namespace: "a", Name: "x"},
		{APIVersion: "v1", Kind: "Node", Name: "y"},
	}
	require.Equal(t, others, slices.DeleteFunc(slices.Concat(same, others), set.Has))
}
