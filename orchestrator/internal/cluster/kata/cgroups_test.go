package kata

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVMsAreConfinedBesideTheUsersSettings(t *testing.T) {
	type values = map[string]any
	with := func(dropIn string) values {
		return values{"shims": values{"qemu": values{"enabled": true, "dropIn": dropIn}}}
	}
	const confined = "[runtime]\nsandbox_cgroup_only = true\n"
	for name, c := range map[string]struct {
		systemd           bool
		given, last, want values
	}{
		"no settings":           {true, with(""), nil, values{confinedKey: true}},
		"cgroupfs":              {false, with(""), nil, nil},
		"others":                {true, with("[runtime]\r\nenable_debug = true\r\n"), nil, values{confinedKey: true, "enable_debug": true}},
		"the user's own choice": {true, with("runtime.sandbox_cgroup_only = false"), nil, values{confinedKey: false}},
		"an unknown driver":     {false, with("runtime.enable_debug = true"), with(confined), values{confinedKey: true, "enable_debug": true}},
		"installed without it":  {true, with(""), with(""), nil},
		"a shim that is added":  {true, with(""), values{"shims": values{"clh": values{}}}, values{confinedKey: true}},
	} {
		all, err := confineVMs(c.given, c.last, []string{"qemu", "qemu-runtime-rs"}, c.systemd)
		require.NoError(t, err, name)
		settings, err := dropIn(all, "qemu")
		require.NoError(t, err, name)
		require.Equal(t, c.want, runtimeOf(settings), name)
		require.Len(t, all["shims"], 1, name)
	}
	_, err := confineVMs(with("[runtime"), nil, []string{"qemu"}, true)
	require.ErrorContains(t, err, "shims.qemu.dropIn in Kata's values is no TOML")
}
