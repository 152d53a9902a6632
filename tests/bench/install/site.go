package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kud/tests/lab"
)

// site is a fresh lab, and a folder with its inventory that is also both sides' home.
type site struct {
	*lab.Lab
	bench *bench
	dir   string
}

func (b *bench) newSite(ctx context.Context, nodes int) (*site, error) {
	options := b.options
	options.Nodes = nodes
	running, err := lab.Up(ctx, options)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return nil, err
	}
	s := &site{Lab: running, bench: b, dir: dir}
	if err := os.CopyFS(s.path("lab"), os.DirFS(s.InventoryDir())); err != nil {
		return nil, err
	}
	return s, s.shareVariables(ctx)
}

func (s *site) path(elem ...string) string { return filepath.Join(s.dir, filepath.Join(elem...)) }

// write writes a file of the inventory's folder.
func (s *site) write(name string, content []byte) error {
	path := s.path("lab", name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
}

// shareVariables writes down what kud would set, so that plain kubespray builds the same cluster.
func (s *site) shareVariables(ctx context.Context) error {
	said, err := s.kudCommand(ctx, "plan", "-o", "json").Output()
	if err != nil {
		return fmt.Errorf("kud plan: %w: %s", err, said)
	}
	var plan struct {
		Kubespray string
		Levers    []struct{ Name, Off string }
		Variables []struct {
			Name    string
			Value   any
			Default bool
		}
	}
	if err := json.Unmarshal(said, &plan); err != nil {
		return err
	}
	s.bench.release, s.bench.levers = plan.Kubespray, nil
	for _, lever := range plan.Levers {
		if lever.Off == "" {
			s.bench.levers = append(s.bench.levers, lever.Name)
		}
	}
	defaults, extra := map[string]any{}, map[string]any{}
	for _, v := range plan.Variables {
		if v.Default {
			defaults[v.Name] = v.Value
		} else {
			extra[v.Name] = v.Value
		}
	}
	for name, value := range map[string]any{"defaults.json": map[string]any{"all": map[string]any{"vars": defaults}}, "extra.json": extra} {
		content, err := json.Marshal(value)
		if err := errors.Join(err, os.WriteFile(s.path(name), content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) command(ctx context.Context, env []string, name string, args ...string) *exec.Cmd {
	cmd := s.Command(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "ANSIBLE_") || strings.Contains(strings.ToLower(entry), "_proxy=")
	})
	cmd.Env = slices.Concat(cmd.Env, []string{"HOME=" + s.dir, "LC_ALL=C.UTF-8"}, env)
	return cmd
}

func (s *site) kudCommand(ctx context.Context, args ...string) *exec.Cmd {
	env := []string{"KUD_ROOT=" + s.dir, "KUD_CACHE_DIR=" + s.bench.cache, "KUBESPRAY_DIR=" + s.bench.kubespray, "KUD_ANSIBLE_DIR="}
	return s.command(ctx, env, s.bench.kud, slices.Concat(args, []string{"--name", "lab", "--kata=false"}, s.bench.kudFlags)...)
}

func (s *site) runKud(ctx context.Context, job string, command string, flags ...string) (cost, error) {
	return timed(s.kudCommand(ctx, append([]string{command}, flags...)...), s.path("kud-"+job+".log"))
}

// playbook runs one for a side other than kud. The plain side does as kubespray's manual says, and only its caches are moved:
// an earlier lab's facts would be wrong.
func (s *site) playbook(ctx context.Context, side, job string, args ...string) (cost, error) {
	dir, env := s.bench.kubespray, []string{"ANSIBLE_CACHE_PLUGIN_CONNECTION=" + s.path("facts"), "PYTHONDONTWRITEBYTECODE=1"}
	switch side {
	case floor:
		dir = s.bench.standin
	case expert:
		env = append(env, "ANSIBLE_STRATEGY=mitogen_linear", "ANSIBLE_STRATEGY_PLUGINS="+filepath.Join(s.bench.mitogen, "plugins", "strategy"),
			"ANSIBLE_FORKS="+strconv.Itoa(max(5, len(s.Nodes))), "ANSIBLE_CACHE_PLUGIN=memory", "ANSIBLE_CALLBACKS_ENABLED=",
			"ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3")
	}
	cmd := s.command(ctx, env, filepath.Join(s.bench.ansible, "ansible-playbook"),
		append([]string{"-i", s.path("defaults.json"), "-i", s.path("lab", "hosts.ini"), "-e", "@" + s.path("extra.json"), "--become"}, args...)...)
	cmd.Dir = dir
	return timed(cmd, s.path(side+"-"+job+".log"))
}

func (s *site) plainScale(ctx context.Context, node string) (cost, error) {
	facts, err := s.playbook(ctx, plain, "facts", "playbooks/facts.yml")
	if err != nil {
		return facts, err
	}
	scale, err := s.playbook(ctx, plain, "scale", "scale.yml", "--limit", node)
	return facts.plus(scale), err
}
