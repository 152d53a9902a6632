package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARatioIsTheMedianOfTheRunsThatHaveIt(t *testing.T) {
	install := func(byKud, byPlain float64) costs {
		return costs{kud: {Seconds: byKud, MachineSeconds: 10}, plain: {Seconds: byPlain, MachineSeconds: 20}}
	}
	r := report{Runs: []measurement{
		{cold: install(90, 100), addWorker: install(10, 40), typo: install(1, 50), without + "mitogen": install(1, 1)},
		{cold: install(30, 100), fiveNodes: {kud: {Seconds: 7}}},
		{cold: install(40, 200)},
	}}
	r.Runs[1][cold][floor] = cost{Seconds: 15}
	r.divide()
	require.Equal(t, installRatios{ColdRatio: 0.3, ColdCPURatio: 0.5, FloorRatio: 2}, r.installRatios)
	require.InDelta(t, 0.25, r.AddWorkerRatio, 0)
	require.Zero(t, r.FiveNodes, "only one side has run")
	require.Zero(t, r.FirstErrorRatio, "only one of its jobs has run")
	require.Equal(t, map[string]float64{"mitogen": 0.5}, r.LeverCPURatios)
}

func TestOnlyTheInstallsAreRepeatedUnasked(t *testing.T) {
	chosen := []string{"cold", "add-worker"}
	require.Equal(t, chosen, partsOf(0, chosen, 0))
	require.Equal(t, []string{"cold"}, partsOf(2, chosen, 0))
	require.Empty(t, partsOf(3, chosen, 0))
	require.Equal(t, chosen, partsOf(1, chosen, 2))
	require.Empty(t, partsOf(2, chosen, 2))
}
