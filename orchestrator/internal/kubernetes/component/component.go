// Package component compares the settings that the control plane and kube-proxy are given with those that they run with.
// It reads the reports of playbooks/files/components.sh, and does no I/O.
package component

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/driver/ansible"
)

// The components, by the names of their processes.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Proxy             = "kube-proxy"
)

// ControlPlane lists the static pods, in the order in which they are restarted.
var ControlPlane = []string{APIServer, ControllerManager, Scheduler}

// Report is one host's answer, by name.
type Report = ansible.Answer

// OfControlPlane reports whether the host has kubeadm's configuration of a control plane.
func OfControlPlane(r Report) bool {
	return len(r["wanted/"+APIServer])+len(r["unknown/kubeadm"]) > 0
}

func textOf(r Report, name string) string { return strings.Join(r[name], "\n") }

// Difference is a component that does not run with its settings. It holds no value, since one may be a secret.
type Difference struct {
	Component string `json:"component"`
	// Host is empty for kube-proxy, whose settings are those of the whole cluster.
	Host string `json:"host,omitempty"`
	// Settings names flags, keys and files.
	Settings []string `json:"settings"`
}

func (d Difference) String() string {
	where := ""
	if d.Host != "" {
		where = " on " + d.Host
	}
	return fmt.Sprintf("%s%s (%s)", d.Component, where, strings.Join(d.Settings, ", "))
}

// CompareControlPlane returns how a control-plane host's static pods differ from what kubeadm makes of its configuration.
func CompareControlPlane(host string, report Report) (differences []Difference, err error) {
	if why := textOf(report, "unknown/kubeadm"); why != "" {
		return nil, fmt.Errorf("%s: %s", host, why)
	}
	for _, name := range ControlPlane {
		var wanted podSpec
		if err := yaml.Unmarshal([]byte(textOf(report, "wanted/"+name)), &struct{ Spec *podSpec }{&wanted}); err != nil || len(wanted.Containers) == 0 {
			return nil, fmt.Errorf("%s: kubeadm gives no manifest of %s", host, name)
		}
		var settings []string
		if running := report["running/"+name]; len(running) > 0 {
			container := wanted.Containers[0]
			settings = append(differingFlags(slices.Concat(container.Command, container.Args), running), report["changed/"+name]...)
		}
		if len(settings) == 0 && !SameManifest(Manifest(report, name)) {
			settings = []string{"its manifest"}
		}
		if len(settings) > 0 {
			differences = append(differences, Difference{Component: name, Host: host, Settings: settings})
		}
	}
	return differences, nil
}

// A host that joins takes the first one's client certificate for etcd, which serves as well as its own.
var etcdClient = regexp.MustCompile(`(--etcd-(?:cert|key)file=.*/node-).*`)

func withAnyClient(text string) string { return etcdClient.ReplaceAllString(text, "$1") }

// SameManifest reports whether two manifests of a static pod come to the same.
func SameManifest(a, b string) bool { return withAnyClient(a) == withAnyClient(b) }

// Manifest returns a static pod's manifest as the host has it, and as kubeadm would write it.
func Manifest(report Report, name string) (present, wanted string) {
	return textOf(report, "present/"+name), textOf(report, "wanted/"+name)
}

// Reading returns the static pods that have read a file as they started.
func Reading(report Report, file string) []string {
	return slices.DeleteFunc(slices.Clone(ControlPlane), func(name string) bool { return !slices.Contains(report["reads/"+name], file) })
}

// WithFollowers adds to components that restart those that go down with them. The controller manager and the scheduler
// use their own host's API server, and exit if they lead and cannot renew their lease. Restarting them makes that certain.
func WithFollowers(names []string) []string {
	if slices.Contains(names, APIServer) {
		names = slices.Concat(names, ControlPlane)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// podSpec is the part of a pod that is compared.
type podSpec struct {
	Containers []struct {
		Image         string
		Command, Args []string
	}
}

// differingFlags takes the running process's arguments by lines, as the report has them.
func differingFlags(wanted, running []string) (names []string) {
	want, have := flagValues(wanted), flagValues(running)
	for _, name := range differingKeys(want, have, func(a, b string) bool { return a == b }) {
		// The kubelet fills in such a reference.
		if !strings.Contains(want[name], "$(") {
			names = append(names, name)
		}
	}
	return names
}

// flagValues joins the values of a flag that is given several times, or that goes on in the next line.
func flagValues(lines []string) map[string]string {
	values, name := map[string]string{}, ""
	for line := range strings.SplitSeq(withAnyClient(strings.Join(lines, "\n")), "\n") {
		if strings.HasPrefix(line, "--") {
			name, _, _ = strings.Cut(line, "=")
		}
		if line = strings.TrimSpace(line); name != "" && line != "" {
			values[name] += line + "\n"
		}
	}
	return values
}

func differingKeys[V any](a, b map[string]V, equal func(a, b V) bool) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return equal(a[key], b[key]) })
}
