// Package etcdvolume formats etcd's disks if they are blank, and mounts them.
package etcdvolume

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state/fingerprint"
	"kud/orchestrator/internal/validate/nodes"
)

// Step is all that it needs.
type Step struct {
	Nodes   cluster.Runner
	Volumes map[string]nodes.Volume
	// EtcdIsPod is set when the kubelet starts etcd.
	EtcdIsPod bool
	// FormatUnmarked takes a disk that has data, but no signature, for blank.
	FormatUnmarked bool
}

// Work returns the step's.
func (s Step) Work() engine.Work {
	return engine.Work{Run: s.run, Fingerprint: func(context.Context) string {
		return fingerprint.Of(fingerprint.Map(s.Volumes, volumeForm), s.EtcdIsPod)
	}}
}

// volumeForm is frozen: the journals of existing clusters depend on each name and on their order.
func volumeForm(v nodes.Volume) fingerprint.Form {
	return fingerprint.Form{}.With("Name", v.Name).With("Places", v.Places).With("Unique", v.Unique).With("Noisy", v.Noisy)
}

func (s Step) run(ctx context.Context, out *engine.Output) error {
	service, hosts := "etcd", slices.Sorted(maps.Keys(s.Volumes))
	if s.EtcdIsPod {
		service = "kubelet"
	}
	answers, err := s.Nodes.Script(ctx, cluster.Script{
		Title: "Give etcd its volume", Files: []string{"volume.sh", "mount.sh"}, Hosts: hosts,
		ArgumentsOf: func(host string) []string {
			volume := s.Volumes[host]
			return []string{strings.Join(volume.Places, "\n"), service, strconv.FormatBool(volume.Noisy || s.FormatUnmarked)}
		},
	}, out)
	for _, host := range hosts {
		if device := answers[host].First("changed"); device != "" {
			out.Notef("%s: formatted %s", host, device)
		}
		if text, slow := nodes.JudgeSync(answers[host]["sync"]); slow {
			out.Warnf("%s: %s. etcd may lose its leader under load: give it a faster disk", host, text)
		} else if text != "" {
			out.Notef("%s: %s", host, text)
		}
	}
	return err
}
