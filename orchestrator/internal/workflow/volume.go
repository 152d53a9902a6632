package workflow

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/validate/nodes"
)

func (s *session) mountVolumes(ctx context.Context, out *engine.Output) error {
	service, hosts := "etcd", slices.Sorted(maps.Keys(s.plan.Volumes))
	if s.plan.EtcdIsPod {
		service = "kubelet"
	}
	answers, err := s.runScript(ctx, script{
		title: "Give etcd its volume", files: []string{"volume.sh", "mount.sh"}, hosts: hosts,
		arguments: func(host string) []string {
			volume := s.plan.Volumes[host]
			return []string{strings.Join(volume.Places, "\n"), service, strconv.FormatBool(volume.Noisy || s.Config.Waived(nodes.UnmarkedData))}
		},
	}, out)
	for _, host := range hosts {
		if device := answers[host].first("changed"); device != "" {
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
