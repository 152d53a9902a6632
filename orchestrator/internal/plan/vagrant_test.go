package plan

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVagrantNodesWithoutKVMGetNoKata(t *testing.T) {
	plan := func(facts []string, change func(*Input)) *Plan {
		in := input(nil)
		in.Config.Vagrant, in.Observed = true, seen(facts, "")
		change(&in)
		return Make(in)
	}
	p := plan(bareMachine, func(*Input) {})
	require.Nil(t, p.Kata)
	require.NoError(t, p.Findings.Err())
	require.Contains(t, fmt.Sprint(p.Findings), "Kata is left out: there is no nested virtualization (/dev/kvm) on n1")
	require.ErrorContains(t, plan(bareMachine, func(in *Input) { in.Config.Webhook.Permanent = true }).Findings.Err(), "no nested virtualization")

	require.NotNil(t, plan(slices.Concat(bareMachine, []string{"has=/dev/kvm"}), func(*Input) {}).Kata)
	require.NotNil(t, plan(bareMachine, func(in *Input) { in.Config.Kata.Enabled = new(true) }).Kata)
	require.NotNil(t, plan(bareMachine, func(in *Input) { in.Config.Vagrant = false }).Kata)
	require.NotNil(t, plan(servingMachine, func(*Input) {}).Kata, "an installed Kata stays")
}
