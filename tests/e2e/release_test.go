//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"kud/tests/lab"
)

// buildFromClone commits the working tree to a new repository, so that a file which git ignores is missed.
// Of the clone, only bin/kud and dist/ are left.
const buildFromClone = `
	cd "$2"
	git init --quiet --bare origin.git
	commit() { git --git-dir origin.git --work-tree "$1" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false $2; }
	commit "$1" "add --all"
	commit "$1" "commit --quiet --message=all"
	git --git-dir origin.git -c tag.gpgsign=false tag v1.2.3
	git clone --quiet "file://$PWD/origin.git" clone
	make -C clone build dist TARGETS=linux/amd64
	mv clone/bin clone/dist .
	rm -rf clone origin.git`

// pipeline runs the scripts of a file in examples/ci, as its CI system would.
type pipeline struct {
	*job
	dir string
	env []string
}

func (p *pipeline) script(script string, env ...string) string {
	p.t.Helper()
	r := p.command()
	cmd := p.Command(p.t.Context(), "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = p.dir, slices.Concat(r.Env, []string{"PATH=" + filepath.Dir(p.Kubectl()) + ":/usr/bin:/bin"}, p.env, env)
	out, err := cmd.CombinedOutput()
	require.NoError(p.t, err, "%s\n%s", script, out)
	return string(out)
}

func (p *pipeline) example(name string, into any) {
	require.NoError(p.t, yaml.Unmarshal([]byte(p.read(repoPath(p.t, "examples/ci/"+name))), into))
}

// gitlab runs after_script as after a failure, so that all of it runs.
func (p pipeline) gitlab(name string, variables ...string) (out string) {
	var jobs map[string]struct {
		Script      []string
		AfterScript []string `json:"after_script"`
		Variables   map[string]string
	}
	p.example(name, &jobs)
	p.env = slices.Concat(p.env, variables, []string{"CI_PROJECT_DIR=" + p.dir, "CI_JOB_STATUS=failed"})
	for _, job := range jobs {
		for name, value := range job.Variables {
			p.env = append(p.env, name+"="+strings.ReplaceAll(value, "$CI_JOB_ID", "17"))
		}
		out += p.script(strings.Join(job.Script, "\n")) + p.script(strings.Join(job.AfterScript, "\n"))
	}
	return out
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) }}`)

// github runs every step that is a script, whatever its condition.
func (p pipeline) github(name string, contexts map[string]string) (out string) {
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	p.example(name, &workflow)
	filled := func(env map[string]string) (all []string) {
		for name, value := range env {
			all = append(all, name+"="+expression.ReplaceAllStringFunc(value, func(e string) string { return contexts[strings.Trim(e, "${} ")] }))
		}
		return all
	}
	temp := p.t.TempDir()
	p.env = append(slices.Clone(p.env), "RUNNER_TEMP="+temp, "GITHUB_ENV="+p.write(temp+"/env", ""), "GITHUB_PATH="+p.write(temp+"/path", ""))
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			path := strings.ReplaceAll(p.read(temp+"/path"), "\n", ":")
			out += p.script("PATH="+path+"$PATH\n"+step.Run, slices.Concat(strings.Fields(p.read(temp+"/env")), filled(job.Env), filled(step.Env))...)
		}
	}
	return out
}

// TestRelease makes a cluster of each node: with the package, with a clone's binary, and as a pool.
func TestRelease(t *testing.T) {
	built := t.TempDir()
	shell(t, buildFromClone, repoPath(t, "."), built)
	s := boot(t, standIn(t), lab.Options{Nodes: 3})
	j := s.newJob(t, "KUD_KATA=false", "KUD_YES=")
	// project returns a user's repository, whose folder "cluster" has a file about one node.
	project := func(t *testing.T, name, format string, node lab.Node) pipeline {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir+"/cluster/group_vars", os.DirFS(j.path("group_vars"))))
		j.write(dir+"/cluster/"+name, fmt.Sprintf(format, node.Name, node.Address, s.SSHKey()))
		return pipeline{job: j, dir: dir}
	}
	const host = "hosts: [{name: %[1]s, address: %[2]s, ip: %[2]s, roles: [control-plane, etcd, worker]}]"
	withClone := "PATH=" + built + "/bin:" + filepath.Dir(s.Kubectl()) + ":/usr/bin:/bin"

	chapters{
		{"the package", func(t *testing.T) {
			s.furnishNode(t)
			s.copyToNode(t, built+"/dist", "/opt/dist")
			s.on(t, "node1", "cd /opt/dist; sha256sum --check SHA256SUMS; dpkg --install kud_1.2.3_linux_amd64.deb; test -z \"$(dpkg --verify kud)\"")
			require.Contains(t, s.on(t, "node1", "kud version"), "kud v1.2.3 linux/amd64")
			require.Contains(t, s.on(t, "node1", "zcat /usr/share/man/man1/kud-apply.1.gz"), "--all-in-one")
			require.Equal(t, "apply", s.on(t, "node1", `bash -c '. /usr/share/bash-completion/bash_completion; . /usr/share/bash-completion/completions/kud
				COMP_WORDS=(kud app) COMP_CWORD=1 COMP_LINE="kud app" COMP_POINT=7; __start_kud 2>/dev/null; echo "${COMPREPLY[@]}"'`))

			out := s.on(t, "node1", "cd /; KUBESPRAY_DIR=/opt/kubespray KUD_ANSIBLE_DIR=/opt/ansible kud apply --all-in-one --tests --skip-test kata")
			require.Contains(t, out, "service DNS resolves on every node")
			require.Equal(t, "node/node1", s.kubectl(t, "get nodes -o name"))
			s.on(t, "node1", "dpkg --purge kud; test ! -e /usr/bin/kud; test -s /opt/kud/multi-cluster/all-in-one/state.json")
		}},
		{"a clone's binary, in the examples for CI", func(t *testing.T) {
			p := project(t, "cluster.yaml", "apiVersion: kud/v1\nkind: Cluster\nssh: {user: kud}\napi: {endpoint: %[2]s}\naddons: [web]\n"+host, s.Nodes[1])
			// As a key is pasted into a form.
			key := strings.ReplaceAll(strings.TrimSpace(j.read(s.SSHKey())), "\n", "\r\n")
			out := p.gitlab("install-gitlab.yml", withClone, "SSH_KEY="+j.write(t.TempDir()+"/SSH_KEY", key))
			require.Contains(t, out, "service DNS resolves on every node")
			require.Equal(t, "node/node2", s.onItsOwn(t, "node2", "get nodes -o name"))
			p.script("grep -q web junit.xml; tar -tzf support.tar.gz; rm junit.xml support.tar.gz")

			// The next pipeline has no state, and finds the cluster built.
			archive := built + "/dist/kud_1.2.3_linux_amd64.tar.gz"
			p.env = []string{"KUD_ROOT=" + t.TempDir()}
			out = p.github("install-github.yml", map[string]string{
				"vars.KUD_ARCHIVE_URL": "file://" + archive, "vars.KUD_ARCHIVE_SHA256": shell(t, `sha256sum "$1" | cut -c 1-64`, archive), "secrets.SSH_KEY": key,
			})
			require.Contains(t, out, "kubespray: skip")
			p.script("grep -q web junit.xml; tar -tzf support.tar.gz")
		}},
		{"the examples for a pool", func(t *testing.T) {
			p := project(t, "pool.yaml", "apiVersion: kud/v1\nkind: ClusterPool\nname: ci\ntemplate: {ssh: {user: kud, key: %[3]q}, api: {endpoint: %[2]s}}\nslots: [{name: a, "+host+"}]", s.Nodes[2])
			p.env = []string{withClone}
			p.script(`printf '#!/bin/sh\nkubectl get nodes -o name\n' >test.sh; chmod +x test.sh; kud pool apply -f cluster/pool.yaml`)
			// The stand-in for kubespray cannot wipe a cluster, so the pool is put back by hand.
			state := filepath.Join(j.root, "_pools", "ci", "pool.json")
			ready := j.read(state)
			for claim, run := range map[string]func() string{
				"gitlab-17": func() string { return p.gitlab("pool-gitlab.yml") },
				"github-17-1": func() string {
					return p.github("pool-github.yml", map[string]string{"github.run_id": "17", "github.run_attempt": "1"})
				},
			} {
				j.write(state, ready)
				out := run()
				require.Contains(t, out, "node/node3")
				require.Contains(t, out, "The claim "+claim+" on slot a has ended")
			}
		}},
	}.tell(j)
}
