package rollout

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/render"
	"kud/orchestrator/internal/state"
)

var unmasked = diff.Masker{Mask: func(text string) string { return text }}

func TestServersGoOneAtATimeAndWorkersInBatches(t *testing.T) {
	edits := []Edit{{Host: "c1"}, {Host: "c2"}, {Host: "w1"}, {Host: "w2"}, {Host: "w3"}}
	for want, c := range map[string]struct{ workers, serial int }{
		"[[c1] [c2] [w1] [w2] [w3]]": {9, 0}, "[[c1] [c2] [w1 w2] [w3]]": {10, 0}, "[[c1] [c2] [w1 w2 w3]]": {3, 3},
	} {
		var hosts [][]string
		for _, wave := range Waves(edits, []string{"c1", "c2"}, c.workers, c.serial) {
			hosts = append(hosts, Hosts(wave))
		}
		require.Equal(t, want, fmt.Sprint(hosts))
	}
}

// summary has a line for each change, with its edited lines and its restarts.
func summary(changes diff.Changes) (all []string) {
	for _, change := range changes {
		line := string(change.Cause)
		for edited := range strings.Lines(change.Diff) {
			if edited[0] == '+' || edited[0] == '-' {
				line += " " + strings.TrimSpace(edited)
			}
		}
		all = append(all, strings.TrimSpace(line+" "+strings.Join(change.Restarts, ",")))
	}
	return all
}

func TestAFileOfTheKubelet(t *testing.T) {
	const path = kubespray.KubeletConfig
	for name, c := range map[string]struct {
		present, copied, rendered string
		traced                    bool
		want                      []string
	}{
		"nothing":                        {"a", "a", "a", true, nil},
		"a change":                       {"a", "a", "b", true, []string{"config -a +b kubelet"}},
		"an edit":                        {"x", "a", "a", false, []string{"drift -x +a kubelet"}},
		"both":                           {"x", "a", "b", true, []string{"config -a +b kubelet", "drift -x +a kubelet"}},
		"a change made by hand":          {"b", "a", "b", true, []string{"config -a +b kubelet"}},
		"what an addon has left":         {"a", "a", "b", false, nil},
		"an edit, before there's a copy": {"x", "", "a", false, []string{"drift -x +a kubelet"}},
		"Kata's, before there's a copy":  {"/opt/kata", "", "a", false, nil},
		"another order, with no copy":    {"k=a b", "", "k=b a", false, nil},
		"a change, with no copy":         {"a", "", "b", true, []string{"config -a +b kubelet"}},
	} {
		file, found := render.File{Path: path, Content: c.rendered, Exact: true}, File{Present: &c.present}
		host := Host{Name: "w1", Rolls: true, TrustsTemplates: true}
		if c.traced {
			file.Task = new(0)
		}
		if c.copied != "" {
			found.Copy, host.Copied = &c.copied, []string{path}
		}
		if c.copied != "" && c.copied != c.present {
			host.Edits = []string{"digest " + path}
		}
		host.Rendered, host.Files = []render.File{file}, map[string]File{}
		for _, asked := range host.Paths() {
			host.Files[asked] = found
		}
		compared := host.Compare(unmasked)
		require.Equal(t, c.want, summary(compared.Changes), name)
		require.Equal(t, len(compared.Changes.Of(diff.Config)), len(compared.Change.Writes), name)
		require.Equal(t, len(compared.Changes.Of(diff.Drift)), len(compared.Repair.Restores), name)
	}
}

func TestAFileThatIsNoLongerWrittenGoesIfItIsASetting(t *testing.T) {
	const mirror, policy = "/etc/containerd/certs.d/example.org/hosts.toml", "/etc/kubernetes/policy.yaml"
	host := Host{
		Rolls: true, Copied: []string{mirror, policy, "/etc/etcd.env"}, Rendered: []render.File{{Path: "/other"}},
		Files: map[string]File{mirror: {new("m"), new("m")}},
	}
	compared := host.Compare(unmasked)
	require.Equal(t, []string{"config -m"}, summary(compared.Changes))
	require.Equal(t, []string{mirror}, compared.Change.Removes)
	require.Equal(t, []string{mirror, policy}, compared.Change.Unmanaged)
}

func controlPlane(present, wanted string) component.Report {
	report := component.Report{"reads/" + component.Scheduler: {"/scheduler.yaml"}}
	for _, name := range component.ControlPlane {
		has, wants := "--a", "--a"
		if name == component.APIServer {
			has, wants = present, wanted
		}
		report["present/"+name] = []string{"spec:", " containers:", " - args:", "   - " + has}
		report["wanted/"+name] = []string{"spec:", " containers:", " - args:", "   - " + wants}
		report["running/"+name] = []string{has}
	}
	return report
}

func TestStaticPods(t *testing.T) {
	const all = " kube-apiserver,kube-controller-manager,kube-scheduler"
	for name, c := range map[string]struct {
		present, wanted, candidate string
		want                       []string
	}{
		"nothing":  {"--a", "--a", "--a", nil},
		"a change": {"--a", "--a", "--b", []string{"config -   - --a +   - --b" + all}},
		"an edit":  {"--x", "--a", "--a", []string{"drift -   - --x +   - --a" + all}},
		"both":     {"--x", "--a", "--b", []string{"drift -   - --x +   - --a" + all, "config -   - --a +   - --b" + all}},
	} {
		compared := Host{ComparesPods: true, Report: controlPlane(c.present, c.wanted), Candidate: controlPlane(c.present, c.candidate)}.Compare(unmasked)
		require.Equal(t, c.want, summary(compared.Changes), name)
		require.Equal(t, c.wanted != c.candidate, len(compared.Change.Restarts) == 3, name)
	}

	// Putting kubeadm's configuration back is all that it takes.
	edited := Host{
		ComparesPods: true, Report: controlPlane("--a", "--x"), Candidate: controlPlane("--a", "--a"),
		Edits: []string{"digest " + kubespray.KubeadmConfig, "digest /scheduler.yaml"},
		Files: map[string]File{kubespray.KubeadmConfig: {new("x"), new("a")}, "/scheduler.yaml": {new("y"), new("b")}},
	}
	require.Equal(t, []string{"drift -x +a", "drift -y +b kube-scheduler"}, summary(edited.Compare(unmasked).Changes))
}

func TestWhichOfTheKubeletsSettingsNeedADrain(t *testing.T) {
	const static, reserved = "cpuManagerPolicy: static\n", "kubeReserved:\n  cpu: %s\nmaxPods: %d\n"
	for _, c := range []struct{ path, before, after, want string }{
		{kubespray.KubeletConfig, "", static, "cpu"},
		{kubespray.KubeletConfig, static, "", "cpu"},
		{kubespray.KubeletConfig, "", "cpuManagerPolicy: none\n", ""},
		{kubespray.KubeletConfig, "", "memoryManagerPolicy: None\n", ""},
		{kubespray.KubeletConfig, "", `memoryManagerPolicy: "Static"`, "memory"},
		{kubespray.KubeletConfig, static + fmt.Sprintf(reserved, "1", 1), static + fmt.Sprintf(reserved, "2", 1), "cpu"},
		{kubespray.KubeletConfig, static + fmt.Sprintf(reserved, "1", 1), static + fmt.Sprintf(reserved, "1", 2), ""},
		{kubespray.KubeletConfig, fmt.Sprintf(reserved, "1", 1), fmt.Sprintf(reserved, "2", 1), ""},
		{kubespray.KubeletFlags, "--v=2", "--v=2 --cpu-manager-policy=static", "cpu"},
		{"/etc/other", "", static, ""},
	} {
		stale := strings.Join(staleState(c.path, c.before, c.after), " ")
		require.Equal(t, c.want, strings.TrimSuffix(strings.TrimPrefix(stale, "/var/lib/kubelet/"), "_manager_state"), "%+v", c)
	}
}

func TestWhatCannotBeTraced(t *testing.T) {
	for want, task := range map[string]render.Task{
		"":                     {Effect: render.WritesFile, Paths: []string{"/etc/kubernetes/kubeadm-client.conf"}, Failed: true},
		"the keys":             {Effect: render.WritesFile, Paths: []string{"/etc/kubernetes/ssl/secrets_encryption.yaml"}},
		"installs":             {Effect: render.Installs},
		"cannot render":        {Effect: render.WritesFile, Paths: []string{"/etc/etcd.env"}},
		`handler "Reload NTP"`: {Effect: render.WritesFile, Paths: []string{"/etc/ntp.conf"}, Notifies: []string{"Reload NTP"}},
	} {
		task.Place, task.Causes = "roles/a.yml:1", []string{"v"}
		why := Untraceable(&render.Report{Trace: &render.Trace{Tasks: []render.Task{{Effect: render.Installs}, task}}})
		require.Contains(t, why, want)
		require.Equal(t, want != "", strings.HasPrefix(why, "roles/a.yml:1 reads v, and "), why)
	}
	require.Equal(t, "the download of runc depends on runc_version",
		Untraceable(&render.Report{Trace: &render.Trace{Downloads: map[string][]string{"runc": {"runc_version"}}}}))
}

func TestTheSmallestRunHasOnlyTheTasksThatChangeSomething(t *testing.T) {
	both, causes := []string{"c1", "w1"}, []string{"v"}
	report := &render.Report{
		Trace: &render.Trace{Tasks: []render.Task{
			{Place: "fact", Hosts: both},
			{Place: "file", Role: "node", Effect: render.WritesFile, Hosts: both, Causes: causes, Needs: []int{0}},
			{Place: "sysctl", Role: "system", Effect: render.ChangesHost, Hosts: both, Causes: causes, Paths: []string{"/etc/sysctl.conf"}},
			{Place: "apply", Role: "apps", Effect: render.CallsAPI, Hosts: both[:1], Causes: causes},
		}},
		Files: []render.File{{FileID: render.FileID{Host: "c1"}, Task: new(1)}, {FileID: render.FileID{Host: "w1"}, Task: new(1)}},
	}
	comparisons := []Comparison{{Change: Edit{Host: "c1"}}, {Change: Edit{Host: "w1"}, Tasks: []int{1}}}
	run, tasks := Smallest(report, comparisons, []string{"w1"})
	require.Equal(t, []Edit{{Host: "w1", Places: []string{"fact", "file", "sysctl"}, Touches: []string{"/etc/sysctl.conf"}}}, run.Edits)
	require.Equal(t, []string{"node", "system"}, run.Roles)
	require.Empty(t, run.ObjectPlaces)
	require.Len(t, tasks, 1)

	run, _ = Smallest(report, comparisons, both)
	require.Equal(t, []string{"sysctl"}, run.Edits[0].Places)
	require.Equal(t, []string{"apply"}, run.ObjectPlaces)
	require.Equal(t, both[:1], run.ObjectHosts)
	require.True(t, run.ChangesPods)
}

func TestVariablesFromOldToNew(t *testing.T) {
	given := func(hashes string, values map[string]string) state.Applied {
		applied := state.NewApplied([]string{"a", "b"}, nil, map[string][]string{"v": strings.Split(hashes, ",")})
		applied.Describe(func(_, hash string, _ int) string { return values[hash] })
		return applied
	}
	values := map[string]string{"1": "one", "2": "two", "s": `"***"`, "t": `"***"`}
	for want, pair := range map[string][2]state.Applied{
		"variable v: one -> two\n":                                 {given("1,1", values), given("2,2", values)},
		"variable v on b: (not set) -> two\n":                      {given(",", values), given(",2", values)},
		"variable v: (not recorded) -> two\n":                      {given("1,1", nil), given("2,2", values)},
		"variable v on b: one -> two\n":                            {given("1,1", values).Advance(given("2,2", values), []string{"a"}), given("2,2", values)},
		"variable v: \"***\" -> \"***\": its secret has changed\n": {given("s,s", values), given("t,t", values)},
		"": {given("1,1", values).Doubting([]string{"v"}, []string{"a"}), given("1,1", values)},
	} {
		changed, _, _ := pair[0].Compare(pair[1])
		require.Equal(t, []string{"v"}, changed, want)
		require.Equal(t, want, Variables(pair[0], pair[1], changed).Text(0))
	}
}
