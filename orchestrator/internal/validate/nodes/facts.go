// Package nodes decides what to ask of each machine, and judges the answers. It does no I/O.
package nodes

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"kud/orchestrator/internal/driver/ansible"
)

// What a node can have, in the words of playbooks/files/inspect.sh.
const (
	APIServer         = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	InstallerDefaults = "/etc/kud/installer-defaults"
	PodNetwork        = "pod-network"
	etcdUnit          = "/etc/etcd.env"
	etcdPod           = "/etc/kubernetes/manifests/etcd.yaml"
)

// Facts is one machine's answer. A fact that is missing is unknown, and is no fault.
type Facts struct {
	values ansible.Answer
	// skew is how far the machine's clock is ahead of the controller's, if timed is set.
	skew  time.Duration
	timed bool
}

// Parse reads the output of inspect.sh, which reached the controller at the given time.
func Parse(lines []string, received time.Time) *Facts {
	f := &Facts{values: ansible.ParseAnswer(ansible.FactPrefix, lines)}
	if clock, known := f.number("clock"); known && !received.IsZero() {
		f.skew, f.timed = time.Unix(int64(clock), 0).Sub(received).Round(time.Second), true
	}
	return f
}

func (f *Facts) text(name string) string { return f.values.First(name) }

func (f *Facts) number(name string) (int, bool) {
	number, err := strconv.Atoi(f.text(name))
	return number, err == nil
}

// Has reports whether the machine has a file, a kernel module or a feature.
func (f *Facts) Has(what string) bool { return slices.Contains(f.values["has"], what) }

// Runs reports whether a service is active.
func (f *Facts) Runs(service string) bool { return slices.Contains(f.values["active"], service) }

// Joined reports whether the machine's kubelet belongs to a cluster.
func (f *Facts) Joined() bool { return f.text("joined") != "" }

// MachineID changes when a machine is rebuilt.
func (f *Facts) MachineID() string { return f.text("machine-id") }

// IsNamed reports whether the machine has this name, now and after its next boot.
func (f *Facts) IsNamed(name string) bool {
	return f.text("name") == name && f.text("boot-name") == name
}

// ReadyForModules reports whether Ansible's modules run before kubespray's bootstrap, and what they
// leave in /tmp outlasts it: on CoreOS it may reboot, and on Flatcar it moves bin_dir.
func (f *Facts) ReadyForModules() bool {
	return f.text("python") != "" && f.text("os") != "flatcar" && !f.Has("/run/ostree-booted")
}

// RunsEtcd reports whether etcd is set up, as a service that is active or as a static pod.
func (f *Facts) RunsEtcd() bool { return f.Runs("etcd") || f.Has(etcdPod) }

// HasHadEtcd reports whether etcd was ever set up, even if it is stopped.
func (f *Facts) HasHadEtcd() bool { return f.RunsEtcd() || f.Has("/etc/etcd.env") }

// LacksPythonLink reports whether there is a python3 that could be given the name python.
func (f *Facts) LacksPythonLink() bool {
	return f.Has("/usr/bin/python3") && f.Has("writable-usr") && !f.Has("/usr/bin/python")
}

// UnloadedModules returns the kernel modules for Kata that the machine has, but not loaded, or not for its next boot.
func (f *Facts) UnloadedModules() []string { return f.values["unloaded"] }

// The outcomes of a connection that show the way to be free.
const (
	open    = "open"
	refused = "refused"
)

// reach returns how a connection to host:port ended, or "" if none was tried.
func (f *Facts) reach(target string) string {
	for _, answer := range f.values["reach"] {
		if outcome, ok := strings.CutPrefix(answer, target+" "); ok {
			return outcome
		}
	}
	return ""
}

// HasEtcd reports whether etcd is set up, running or not.
func (f *Facts) HasEtcd() bool { return f.Has(etcdUnit) || f.Has(etcdPod) }

// IsEtcdPeer reports whether the machine is, or by its addresses was, the etcd member with this URL.
func (f *Facts) IsEtcdPeer(peer string) bool {
	parsed, err := url.Parse(peer)
	return f.text("etcd-peer") == peer || (err == nil && slices.Contains(f.values["address"], parsed.Hostname()))
}
