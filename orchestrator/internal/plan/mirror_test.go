package plan

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

func mirrored(own vars) Input {
	in := input(own)
	in.Config.Mirror = config.Mirror{Files: "https://m.example/f", Registry: "http://m.example:5000/r"}
	return in
}

func valueOf(t *testing.T, p *Plan, name string) string {
	for _, v := range p.Variables {
		if v.Name == name {
			text, err := json.Marshal(v.Shown())
			require.NoError(t, err)
			return string(text)
		}
	}
	return ""
}

func TestAMirrorMovesEverySource(t *testing.T) {
	p := Make(mirrored(vars{"runc_download_url": "http://me:hush@own.example:81/runc", "quay_image_repo": "own.example/quay", "my_download_url": "http://own.example/x"}))
	require.Equal(t, []string{"unread-variable"}, findings(p, finding.Warning))
	require.NoError(t, p.Findings.Err())
	for name, want := range map[string]string{
		"github_url": `"https://m.example/f/github.com"`, "runc_download_url": `"https://m.example/f/own.example_81/runc"`, "my_download_url": "",
		"kube_image_repo": `"m.example:5000/r"`, "quay_image_repo": `"m.example:5000/r/quay"`,
	} {
		require.Equal(t, want, valueOf(t, p, name), name)
	}
	require.Equal(t, "m.example:5000/r/library/busybox:1.37.0", p.TestImage)
	require.Contains(t, valueOf(t, p, "containerd_registries_mirrors"), `"host":"http://m.example:5000/v2/r","override_path":true}],"prefix":"_default"`)
	require.Empty(t, valueOf(t, Make(input(nil)), "github_url"))
}

func TestWhatAMirrorCannotMoveIsReported(t *testing.T) {
	in := mirrored(vars{"runc_download_url": "http://own.example/runc"})
	in.Inventory.Hosts = append(in.Inventory.Hosts, inventory.Host{Name: "n2", Roles: []inventory.Role{inventory.Worker}})
	require.Equal(t, []string{mirrorCheck}, findings(Make(in), finding.Warning))

	in = mirrored(nil)
	in.Config.Runtime, in.Config.Manifests = config.Docker, []string{"own.yaml"}
	p := Make(in)
	require.Equal(t, []string{mirrorCheck}, findings(p, finding.Warning))
	require.Equal(t, `["m.example:5000"]`, valueOf(t, p, "docker_insecure_registries"))

	in.Config.Manifests, in.Config.Cloud.External = nil, true
	require.Contains(t, findings(Make(in), finding.Warning), mirrorCheck)
}

func TestThePlanKnowsWhatALaterMirrorMustUndo(t *testing.T) {
	p := Make(mirrored(vars{"containerd_cfg_dir": "/opt/cd"}))
	require.Equal(t, []string{"/opt/cd/certs.d/m.example:5000", "/opt/cd/certs.d/_default", "/opt/cd/certs.d/docker.io"}, p.MirrorFolders)
	require.Equal(t, "m.example:5000/r", p.ImageRepository)
	require.Empty(t, Make(input(nil)).MirrorFolders)
	for want, own := range map[string]vars{
		"registry.k8s.io": nil, "b.example": {"kube_image_repo": "a.example", "kubeadm_image_repo": "b.example"}, "": {"kube_image_repo": "{{ gcr_image_repo }}"},
	} {
		require.Equal(t, want, Make(input(own)).ImageRepository)
	}
}

func TestAMovedSourceShowsNoSecret(t *testing.T) {
	const site, images = "https://art.example.com/hush-hush/gh", "art.example.com/hush-hush"
	in := input(nil)
	in.Extra, in.Config.File.Secrets = vars{"github_url": site, "kube_image_repo": images}, []string{site, images}
	in.Config.Mirror = config.Mirror{Files: "http://192.0.2.5", Registry: "192.0.2.5"}
	shown, err := json.Marshal(Make(in))
	require.NoError(t, err)
	require.NotContains(t, string(shown), "hush-hush")
}
