package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImagesIncludeThoseOfTemplatesInAConfigMap(t *testing.T) {
	objects, err := Parse("chart", strings.NewReader(`
apiVersion: v1
kind: ConfigMap
metadata: {name: templates}
data:
  job.yaml: |
    kind: Job
    spec: {template: {spec: {initContainers: [{image: installer:1}]}}}
  sidecar.yaml: "containers: [{image: '{{ .Image }}'}]"
  broken.yaml: "{"
  notes.txt: "containers: [{image: prose}]"
---
apiVersion: v1
kind: Pod
metadata: {name: dispatcher}
spec: {containers: [{image: dispatcher:1}]}
`))
	require.NoError(t, err)
	require.Equal(t, []string{"dispatcher:1", "installer:1"}, Images(objects))
}
