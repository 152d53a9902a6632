package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestTheSampleInventoryIsClean(t *testing.T) {
	newRoot(t)
	require.Empty(t, planOf(t, 0, "-i", "../../inventory/samples/two-nodes/hosts.ini").Findings)
}

func TestAnInventoryWithAByteOrderMarkKeepsItsVariables(t *testing.T) {
	folder := newRoot(t)
	write(t, filepath.Join(folder, "group_vars", "all.yml"), "\ufeffkube_version: v1.20.7\r\n")
	clean := planOf(t, 0, "--name", "edge")
	require.Contains(t, clean.said(), "KUD's stock value")

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(oneHost)
	require.NoError(t, err)
	for _, saved := range []string{"\ufeff" + strings.ReplaceAll(oneHost, "\n", " \r\n\r\n"), utf16} {
		write(t, filepath.Join(folder, "hosts.ini"), saved)
		require.Equal(t, clean, planOf(t, 0, "--name", "edge"))
	}
}

func TestFlagsBeatTheEnvironment(t *testing.T) {
	folder := newRoot(t)
	write(t, filepath.Join(folder, "configure-own.yml"), "")
	for name, value := range map[string]string{
		"CONTAINER_RUNTIME": "docker\r", "KUD_ADDONS": " own  nfd own", "KUD_ADDONS_DIR": folder, "KUD_ENABLE_TESTS": "true",
	} {
		t.Setenv(name, value)
	}
	require.Equal(t, "preflight addon-setup preconfigure kubespray kubeconfig health addon/own addon/nfd test/own test/nfd",
		planOf(t, 0, "--name", "edge").stepNames())
	require.Equal(t, "preflight kata-chart preconfigure kubespray kubeconfig health kata",
		planOf(t, 0, "--name", "edge", "--runtime", "containerd", "--addons=", "--tests=false").stepNames())

	t.Setenv("KUD_ENABLE_TESTS", "True")
	p := planOf(t, 0, "--name", "edge")
	require.NotContains(t, p.stepNames(), "test/")
	require.Contains(t, p.said(), "KUD_ENABLE_TESTS=True counts as false")
}

func TestAllFindingsComeAtOnce(t *testing.T) {
	newRoot(t)
	t.Setenv("KUD_TEST_TIMEOUT", "soon")
	said := planOf(t, 2, "--name", "edge", "--addons", "nfb", "--kata=false", "--kata-webhook", "-e", "kube_version=1.2.3").said()
	for _, part := range []string{"KUD_TEST_TIMEOUT=soon", `unknown addon "nfb"`, "without Kata", "kube_version is 1.2.3"} {
		require.Contains(t, said, part)
	}
}

func TestTwoClustersDoNotShareADefaultName(t *testing.T) {
	folder := newRoot(t)
	write(t, filepath.Join(folder, "state.json"), `{"format": 1, "inventory": "/elsewhere/edge/hosts.ini", "addresses": ["192.0.2.77"]}`)
	other := write(t, filepath.Join(t.TempDir(), "edge", "hosts.ini"), oneHost)
	require.Contains(t, planOf(t, 2, "-i", other).said(), "the name edge is taken")
	planOf(t, 0, "-i", other, "--name", "edge")
}

func TestBrokenYAMLIsLocatedButNotQuoted(t *testing.T) {
	const broken = "password: hunter22\nlist: [hunter22\n"
	folder := newRoot(t)
	extra := write(t, filepath.Join(t.TempDir(), "extra.yml"), broken)
	said := planOf(t, 2, "--name", "edge", "-e", "@"+extra).said()
	variables := write(t, filepath.Join(folder, "group_vars", "all.yml"), broken)
	shown, _ := kud(t, 2, "kud", "plan", "--name", "edge")
	said += shown

	require.Contains(t, said, extra)
	require.Contains(t, said, variables+":3: ")
	require.NotContains(t, said, "hunter22")
}

func TestAPlanSaysWhichStepsASelectionRuns(t *testing.T) {
	newRoot(t)
	var running []string
	for _, step := range planOf(t, 0, "--name", "edge", "--only", "health").Steps {
		if step.Decision == "run" {
			running = append(running, step.Name)
		}
	}
	require.Equal(t, []string{"preflight", "kubeconfig", "health"}, running)
	require.Contains(t, planOf(t, 2, "--name", "edge", "--from", "helth").said(), "Did you mean health?")
}

func TestAPlanWithAnErrorLeadsWithIt(t *testing.T) {
	newRoot(t)
	said, _ := kud(t, 2, "kud", "plan", "--name", "edge", "-e", "dns_mode=corends")
	require.NotContains(t, said, "Steps")
	require.Contains(t, said, "error: ")
	said, _ = kud(t, 2, "kud", "plan", "--name", "edge", "-e", "dns_mode=corends", "--verbose")
	require.Regexp(t, `(?s)Steps.*error: `, said)
}
