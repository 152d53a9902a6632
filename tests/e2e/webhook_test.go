//go:build lab

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// With docker kud sets none of containerd's variables, and the stand-in would
// reconfigure the shared cluster.
var keepContainerdAsItIs = map[string]string{
	"containerd": "{}",
	"docker": `{"kubelet_cgroup_driver": "cgroupfs", "containerd_use_systemd_cgroup": false,
		"containerd_extra_args": "imports = [\"/etc/containerd/conf.d/*.toml\", \"/opt/kata/containerd/config.d/*.toml\"]"}`,
}

func testWebhookTable(t *testing.T, s *site) {
	const class = "kata-qemu"
	for _, row := range []struct {
		runtime        string
		tests, webhook bool
		exit           int
		kata           bool
		during, after  string
	}{
		{runtime: "docker"},
		{runtime: "docker", tests: true},
		{runtime: "docker", webhook: true, exit: 1},
		{runtime: "docker", tests: true, webhook: true, exit: 1},
		{runtime: "containerd", kata: true},
		{runtime: "containerd", webhook: true, kata: true, after: class},
		// The Kata proof fails in the lab, so these are the rows with a failing test.
		{runtime: "containerd", tests: true, exit: 1, kata: true, during: class},
		{runtime: "containerd", tests: true, webhook: true, exit: 1, kata: true, during: class, after: class},
	} {
		t.Run(fmt.Sprintf("%s,tests=%t,webhook=%t", row.runtime, row.tests, row.webhook), func(t *testing.T) {
			s.removeWebhook(t)
			s.forgetRecord(t)
			s.kubectl(t, "delete runtimeclass --all")
			// The stand-in keeps containerd whatever it is told, so the consent costs nothing.
			j := s.newJob(t, quick+",runtime-change", "CONTAINER_RUNTIME="+row.runtime, "KUD_KATA_SHIMS=qemu",
				fmt.Sprintf("KUD_ENABLE_TESTS=%t", row.tests), fmt.Sprintf("ENABLE_KATA_WEBHOOK=%t", row.webhook))
			r := j.kud(row.exit, "--cluster", "lab", "--plugins", "witness", "-e", keepContainerdAsItIs[row.runtime])

			require.Equal(t, row.kata, s.kubectl(t, "get runtimeclass -o name") != "")
			require.Equal(t, row.after, s.classOfNewPod(t, ""))
			if row.after == "" {
				s.requireNoWebhook(t)
			}
			if row.runtime == "docker" && row.webhook {
				r.requireSaid("the Kata webhook is asked for without Kata")
				require.NoDirExists(t, j.path("log"))
				return
			}
			require.Equal(t, row.runtime, s.givenToKubespray(t)["container_manager"])
			r.requireLines(strings.ToUpper(row.runtime[:1])+row.runtime[1:]+" will be used as the container runtime interface",
				"Run the test cases if testing_enabled is set to true.")
			if row.exit != 0 {
				r.requireLines("Test cases failed: kata")
			}
			if seen := filepath.Join(j.home, "class"); row.tests {
				require.Equal(t, row.during, j.read(seen))
			} else {
				require.NoFileExists(t, seen)
			}
		})
	}
}

// startUntilTesting returns once the witness test runs, under an active webhook.
// The test then waits for the file "go" in the home folder.
func (j *job) startUntilTesting(r *run) {
	r.Env = append(r.Env, "WITNESS_WAITS="+filepath.Join(j.home, "go"))
	require.NoError(j.t, r.Start())
	seen := filepath.Join(j.home, "class")
	eventually(j.t, "the tests to start", func() bool {
		if !alive(fmt.Sprint(r.Process.Pid)) {
			r.requireExit(-2)
		}
		_, err := os.Stat(seen)
		return err == nil
	})
	require.Equal(j.t, "kata-qemu", j.read(seen))
}

func (j *job) testCommand() *run {
	return j.command("test", "--name", "lab", "--addons", "witness", "--skip-test", "kata")
}

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func (j *job) requireWitnessEnded() {
	eventually(j.t, "the test script to end", func() bool { return !alive(j.read(filepath.Join(j.home, "witness.pid"))) })
}

func testSignals(t *testing.T, s *site) {
	// Under nohup, kud would inherit that SIGHUP is ignored. A signal that is caught here is not.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sent.String(), func(t *testing.T) {
			j := s.newJob(t, quick)
			r := j.testCommand()
			if sent == syscall.SIGTERM { // as a CI system ends a job
				j.env = append(j.env, "KUD_ENABLE_TESTS=true", "KUD_SKIP_TESTS=kata")
				r = j.command("--cluster", "lab", "--plugins", "witness")
			}
			j.startUntilTesting(r)
			require.NoError(t, r.Process.Signal(sent))
			// An impatient second one must not cut the clean-up short.
			require.NoError(t, r.Process.Signal(sent))
			r.requireExit(128 + int(sent)).requireSaid("the temporary webhook is removed")
			s.requireNoWebhook(t)
			j.requireWitnessEnded()
		})
	}
}

func testCleanUpAfterSIGKILL(t *testing.T, s *site) {
	killed := s.newJob(t, quick)
	r := killed.testCommand()
	killed.startUntilTesting(r)
	require.NoError(t, r.Process.Kill())
	r.requireExit(-1)
	killed.requireWitnessEnded()
	require.Equal(t, "kata-qemu", s.classOfNewPod(t, ""))

	// The next run has no state, wants no Kata, and does not even get through kubespray.
	next := s.newJob(t, "KUD_KATA=false")
	broken := filepath.Join(next.home, "kubespray")
	require.NoError(t, os.CopyFS(broken, os.DirFS(standIn(t))))
	next.write(filepath.Join(broken, "cluster.yml"), next.read(filepath.Join(next.addons, "configure-broken.yml")))
	next.env = append(next.env, "KUBESPRAY_DIR="+broken)
	next.kud(2, "--cluster", "lab").requireSaid("the temporary webhook is removed", "step kubespray failed")
	s.requireNoWebhook(t)

	// The lock died with the killed run.
	killed.kud(0, "test", "--name", "lab", "--kata=false")
}

func testClosedStdoutAndLock(t *testing.T, s *site) {
	j := s.newJob(t, quick)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	r := j.testCommand()
	r.Stdout = writer
	j.startUntilTesting(r)
	require.NoError(t, errors.Join(reader.Close(), writer.Close()))

	holder := fmt.Sprintf("is locked by another run of kud (process %d", r.Process.Pid)
	j.kud(2, "apply", "--name", "lab").requireSaid(holder)
	j.kud(1, "--cluster", "lab").requireSaid(holder)

	j.write(filepath.Join(j.home, "go"), "")
	r.requireExit(0)
	s.requireNoWebhook(t)
	require.Contains(t, j.read(j.path("log", "events.jsonl")), `"kind":"run-ended"`)
}

func testPermanentWebhook(t *testing.T, s *site) {
	s.kubectl(t, "delete namespace web --ignore-not-found")
	s.newJob(t, quick, "ENABLE_KATA_WEBHOOK=true", "KATA_WEBHOOK_RUNTIMECLASS=kata-clh").kud(0, "apply", "--name", "lab")

	// A later run that does not ask for it leaves it as it is, and installs an addon past it.
	j := s.newJob(t, quick)
	j.kud(0, "apply", "--name", "lab", "--addons", "web,witness", "--tests", "--skip-test", "kata")
	require.Equal(t, "kata-clh", j.read(filepath.Join(j.home, "class")))
	require.Equal(t, "Running/", s.kubectl(t, "-n web get pods -l app=web -o 'jsonpath={.items[0].status.phase}/{.items[0].spec.runtimeClassName}'"))

	s.kubectl(t, "create namespace later; kubectl -n later wait --for=create serviceaccount/default")
	t.Cleanup(func() { s.kubectl(t, "delete namespace later --wait=false") })
	for flags, class := range map[string]string{
		"":               "kata-clh",
		"-n later":       "kata-clh",
		"-n web":         "",
		"-n kube-system": "",
		"-n kube-public": "",
		"--privileged":   "",
		`--overrides '{"spec":{"hostNetwork":true}}'`:                                                                "",
		`--overrides '{"spec":{"runtimeClassName":"kata-qemu"}}'`:                                                    "kata-qemu",
		`--overrides '{"spec":{"initContainers":[{"name":"i","image":"i","securityContext":{"privileged":true}}]}}'`: "",
	} {
		require.Equal(t, class, s.classOfNewPod(t, flags), flags)
	}
}
