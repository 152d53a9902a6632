package kube

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func stored(t *testing.T, text string) map[string]any {
	var content map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &content))
	object, err := asStored(content)
	require.NoError(t, err)
	return object
}

func TestAnObjectMayHaveMoreThanItWasGiven(t *testing.T) {
	live := stored(t, "{kind: Secret, data: {a: eA==}, spec: {n: 1, ports: [{port: 80, protocol: TCP}]}}")
	for given, within := range map[string]bool{
		"{spec: {ports: [{port: 80}], none: null, empty: {}}, status: {any: 1}}": true,
		"{kind: Secret, stringData: {a: x}}":                                     true,
		"{kind: Secret, stringData: {a: z}}":                                     false,
		"{spec: {ports: [{port: 81}]}}":                                          false,
		"{spec: {ports: [{port: 80}, {port: 81}]}}":                              false,
		"{spec: {missing: 1}}":                                                   false,
	} {
		require.Equal(t, within, isWithin(stored(t, given), live), given)
	}
}

func TestWhatAControllerHasChangedIsLeftToIt(t *testing.T) {
	const form = "{spec: {replicas: 1, paused: true, ports: [{port: 80, name: a, hand: a}, {port: 81, name: a}]}}"
	wanted := stored(t, form)
	live := stored(t, "{spec: {replicas: 5, paused: true, ports: [{port: 80, protocol: TCP, name: b, hand: b}, {port: 81, name: b}]}}")
	var fields map[string]any
	require.NoError(t, json.Unmarshal([]byte(`{"f:spec": {"f:replicas": {}, "f:paused": {}, "f:absent": {"f:inner": {}},
		"f:ports": {"k:{\"port\":80,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}, "f:name": {}}}}}`), &fields))
	dropDiffering(fields, wanted, live)
	require.Equal(t, stored(t, "{spec: {paused: true, ports: [{port: 80, hand: a}, {port: 81, name: a}]}}"), wanted)
}
