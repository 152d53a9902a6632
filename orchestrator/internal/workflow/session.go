package workflow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/process"
	"kud/orchestrator/internal/driver/ssh"
	"kud/orchestrator/internal/driver/toolchain"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
	"kud/playbooks"
	"kud/tests"
)

// session is one command at work.
type session struct {
	Request
	// readOnly keeps the session out of KUD_ROOT and off the network.
	readOnly bool
	// found holds the findings made before the planner's.
	found finding.Findings
	input plan.Input
	plan  *plan.Plan

	journal      state.Journal
	fingerprints map[string]string
	// sources holds the files of the steps that run playbooks.
	sources map[string]*fingerprint.Source
	// objects is the cluster's lasting objects, until a step changes them.
	objects []string

	workDir string
	// running is set once a run has begun, and so has a place in the journal.
	running bool
	locked  bool
	// abort ends the run, with a cause.
	abort context.CancelCauseFunc
	// consented is set once the run may change the cluster.
	consented bool
	// unshared is set while the cluster's copy of the record is behind.
	unshared bool
	// recalled is the stamp of the cluster's record. The journal gets it only once that record is saved here too.
	recalled string
	// applying is what kubespray is given in this run.
	applying state.Applied
	// ownRelease is the kubespray for a cluster that has no record of one.
	ownRelease string
	backup     opened
	cleanUps   []func()

	ansible   ansible.Runner
	tools     toolchain.Toolchain
	logins    map[string]ssh.Login
	tunnels   map[string]*ssh.Tunnel
	client    *kube.Client
	apiHost   string
	kataChart *helm.Chart
	manifests []manifest.Object
	// packages holds the addons that are fetched, by name.
	packages map[string]*deploy.Package
	// components holds those of the cloud, by name and version.
	components map[string]*deploy.Component
	// publishedIsForeign is set while the published admin.conf is another cluster's.
	publishedIsForeign bool
	// kubectlDir holds the cluster's own kubectl, if that runs on this machine.
	kubectlDir string
	// webhookClass is set while the webhook is proven active.
	webhookClass string
}

func newSession(request Request, goal plan.Goal) *session {
	cfg := &request.Config
	cfg.AskedMirror, cfg.Mirror = cfg.Mirror, cfg.Mirror.Or(config.Mirror{})
	cfg.Toolchain.Mirror = cfg.Mirror
	return &session{
		Request: request, found: slices.Clone(request.Findings),
		input: plan.Input{Goal: goal, Config: request.Config}, tunnels: map[string]*ssh.Tunnel{}, packages: map[string]*deploy.Package{},
		components: map[string]*deploy.Component{},
	}
}

func (s *session) onClose(cleanUp func()) { s.cleanUps = append(s.cleanUps, cleanUp) }

func (s *session) close() {
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		cleanUp()
	}
}

// removeWorkDir first ends Ansible's shared SSH connections, which leave its process group.
const removeWorkDir = `for socket in "$1"/ssh/*; do
	if [ -S "$socket" ]; then PATH=$2 ssh -F /dev/null -O exit -S "$socket" node; fi
done
rm -rf -- "$1"`

// makeWorkDir makes a private folder, and unpacks the embedded files there. It
// holds passwords and credentials, so it goes even when kud is killed.
func (s *session) makeWorkDir() error {
	dir, err := os.MkdirTemp("", "kud-")
	if err != nil {
		return fmt.Errorf("%w\nSet TMPDIR to a folder that you can write to", err)
	}
	remove, err := process.AtExit(removeWorkDir, dir, os.Getenv("PATH"))
	if err != nil {
		return err
	}
	s.workDir = dir
	s.onClose(remove)
	return errors.Join(
		os.Mkdir(s.workPath("tmp"), 0o700), os.CopyFS(s.workPath("playbooks"), playbooks.FS), os.CopyFS(s.workPath("tests"), tests.Scripts),
	)
}

func (s *session) workPath(elem ...string) string {
	return filepath.Join(s.workDir, filepath.Join(elem...))
}

func (s *session) lock() error {
	if s.locked {
		return nil
	}
	unlock, err := s.input.Folder.Lock()
	if err != nil {
		return err
	}
	s.locked = true
	s.onClose(func() { _ = unlock() }) // the kernel releases it at exit anyway
	return nil
}

func (s *session) ensureToolchain(ctx context.Context) (err error) {
	if s.tools.Kubespray == "" {
		s.tools, err = toolchain.Ensure(ctx, s.Config.Toolchain, s.input.Release, s.note)
	}
	return err
}

// hasLooked reports whether the nodes, or the API server in their place, have been asked.
func (s *session) hasLooked() bool { return s.input.Observed != nil || s.input.Foreign != nil }

func (s *session) makePlan() {
	if s.plan = plan.Make(s.input); !s.isForeign() {
		s.placeInInventory()
	}
	s.plan.Findings = slices.Insert(s.plan.Findings, 0, s.found...)
}
