package marks

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOneSpelling(t *testing.T) {
	require.Equal(t, Marks{Labels: []string{"a=1", "b="}, Taints: []string{"t=:NoSchedule", "u=v:NoExecute"}},
		Marks{Labels: []string{"b=", "a=1", "a=1"}, Taints: []string{"t:NoSchedule u=v:NoExecute", "t=:NoSchedule", "gone:NoSchedule-"}}.Normal())
}

func TestRecoveryLeavesWhatPeopleHaveAdded(t *testing.T) {
	is := func(old any) func(any) bool { return func(value any) bool { return reflect.DeepEqual(value, old) } }
	labels, found := RecoverLabels([]string{"fast=True", "hand=made", "rack=7", "zone=7"}, is(map[string]any{"fast": true, "rack": 7.0, "zone": "7"}))
	require.True(t, found)
	require.Equal(t, []string{"fast=True", "rack=7", "zone=7"}, labels)
	taints, found := RecoverTaints([]string{"a=:NoSchedule", "hand=made:NoSchedule", "z=1:NoExecute"}, is([]string{"z=1:NoExecute", "a:NoSchedule"}))
	require.True(t, found)
	require.Equal(t, []string{"a=:NoSchedule", "z=1:NoExecute"}, taints)

	var many []string
	for i := range 60 {
		many = append(many, fmt.Sprintf("k%d=v:NoSchedule", i))
	}
	for _, search := range []func([]string, func(any) bool) ([]string, bool){RecoverLabels, RecoverTaints} {
		items, found := search(many, is("{{ a template }}"))
		require.False(t, found)
		require.Empty(t, items)
	}
}
