//go:build lab

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// testDiffAndDrift has kud show and repair what needs none of kubespray's templates.
func testDiffAndDrift(t *testing.T, s *site) {
	j := s.newJob(t, quick, "KUD_KATA=false")
	const objects = `{apiVersion: v1, kind: Secret, metadata: {name: shown}, stringData: {plain: %s}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: shown}, spec: {replicas: 0, revisionHistoryLimit: 3, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {nodeSelector: {matches: nothing}, containers: [{name: c, image: none, resources: {limits: {cpu: 1000m}}}]}}}}`
	manifests := j.write(filepath.Join(j.home, "shown.yaml"), fmt.Sprintf(objects, "hunter-old"))
	cluster := []string{"--name", "lab", "--manifests", manifests}
	j.kud(0, "adopt", "--name", "lab")
	j.apply(cluster...)
	defer j.apply("--name", "lab", "--manifests=", "--prune")

	const kubeletFile = "/etc/kubernetes/kubelet-config.yaml"
	files := s.configuration(t)
	j.write(manifests, fmt.Sprintf(objects, "hunter-new"))
	s.on(t, "node2", "echo 'maxPods: 77' >>"+kubeletFile)
	s.kubectl(t, `patch deployment shown -p '{"spec": {"revisionHistoryLimit": 4}}'`)
	s.kubectl(t, `patch deployment shown --subresource scale --field-manager autoscaler -p '{"spec": {"replicas": 1}}'`)
	changes := j.diff(3, cluster...)
	require.Len(t, changes, 3)
	require.NotContains(t, fmt.Sprint(changes), "hunter")
	require.Contains(t, changes.find(t, "", "Secret default/shown").Diff, "(changed)")
	require.Contains(t, changes.find(t, "node2", kubeletFile).Diff, "-maxPods: 77\n")
	require.Contains(t, changes.find(t, "", "Deployment default/shown").Diff, "+  revisionHistoryLimit: 3\n")
	require.NotContains(t, changes.find(t, "", "Deployment default/shown").Diff, "replicas: 0")

	j.write(manifests, fmt.Sprintf(objects, "hunter-old"))
	j.kud(0, append([]string{"apply", "--yes=false"}, cluster...)...).requireSaid("warning: drift:", kubeletFile+" on node2")
	before := s.instances(t)
	j.apply(cluster...)
	require.Equal(t, []string{"kubelet@node2"}, before.restarted(s.instances(t)))
	require.Equal(t, files, s.configuration(t))
	require.Equal(t, "1 3", s.kubectl(t, "get deployment shown -o 'jsonpath={.spec.replicas} {.spec.revisionHistoryLimit}'"))
	require.Empty(t, j.diff(0, cluster...))

	before = s.instances(t)
	j.kud(1, append([]string{"apply", "-e", "containerd_extra_args=[broken"}, cluster...)...).requireSaid("node1: the old files are back")
	require.Equal(t, files, s.configuration(t))
	require.Equal(t, []string{"containerd@node1"}, before.restarted(s.instances(t)))
	s.on(t, "node1", "crictl version")
}
