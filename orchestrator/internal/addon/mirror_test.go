package addon

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
)

func TestPartsMoveToAMirrorWithoutTheirLogin(t *testing.T) {
	mirror, login := config.Mirror{Files: "http://m.example/f/", Registry: "http://m.example:5000/r"}, Login{"me", "hush"}
	for _, c := range [][2]Part{
		{{Chart: "oci://ghcr.io/a/b", Login: login}, {Chart: "oci://m.example:5000/r/a/b", PlainHTTP: true}},
		{{Chart: "b", Repo: "https://a.example/charts/", Version: "1.2.0", Login: login},
			{Chart: "http://m.example/f/a.example/charts/b-1.2.0.tgz", Version: "1.2.0"}},
		{{Manifest: "https://me:hush@a.example:8443/x.yaml?token=hush", SHA256: "sum"},
			{Manifest: "http://m.example/f/a.example_8443/x.yaml", SHA256: "sum"}},
	} {
		require.Equal(t, c[1], c[0].From(mirror))
		require.Equal(t, c[0], c[0].From(config.Mirror{}))
	}
	for _, stays := range []Part{{Chart: "/charts/b"}, {Chart: "oci://m.example:5000/r/b", Login: login},
		{Manifest: "http://m.example/f/x.yaml", Login: login}} {
		require.Equal(t, stays, stays.From(mirror))
	}
}
