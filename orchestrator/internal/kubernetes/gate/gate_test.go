package gate

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUnmetGates(t *testing.T) {
	shown := FromMetrics(`# HELP kubernetes_feature_enabled [BETA] This metric records the data about the stage and enablement of a k8s feature.
kubernetes_feature_enabled{name="A",stage="ALPHA"} 1
kubernetes_feature_enabled{name="B",stage=""} 0
kubernetes_feature_enabled{name="C",stage="BETA"} 1
other_metric{name="D"} 1
`)
	require.Equal(t, []string{"C=false", "D=true"}, Parse("kube:A=false, A=True", "B=false,C=false", "", "D=true").Unmet(shown))
}
