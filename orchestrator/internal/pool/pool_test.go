package pool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/state"
)

// site is a pool whose clusters are only their files. It notes what is asked of them.
type site struct {
	Pool
	t   *testing.T
	dir string

	mu               sync.Mutex
	done             []string
	working, busiest int
	// fails holds jobs such as "build a", and "probe a".
	fails map[string]bool
	// during is called inside each job.
	during func(job string)
}

func newSite(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir(), fails: map[string]bool{}, during: func(string) {}}
	s.Pool = Pool{Root: filepath.Join(s.dir, "root"), Name: "ci", Clusters: s, Events: event.NewStream(strings.Clone)}
	return s
}

func (s *site) write(name, content string) string {
	require.NoError(s.t, state.Replace(filepath.Join(s.dir, name), []byte(content), 0o600))
	return filepath.Join(s.dir, name)
}

// describe writes a pool with some settings, and a host for each slot.
func (s *site) describe(settings string, slots ...string) {
	content := "apiVersion: kud/v1\nkind: ClusterPool\nname: ci\n" + settings + "\nslots:\n"
	for _, slot := range slots {
		name, more, _ := strings.Cut(slot, " ")
		content += fmt.Sprintf("- {name: %s, hosts: [{name: host-%[1]s, roles: [etcd]}], %s}\n", name, more)
	}
	s.write("pool.yaml", content)
}

func (s *site) plan(ctx context.Context) (*Plan, error) {
	base := config.Config{HealthTimeout: 1, AddonTimeout: 1, Kata: config.Kata{Timeout: 1}, Tests: config.Tests{Timeout: 1}}
	plan := MakePlan(filepath.Join(s.dir, "pool.yaml"), base)
	return plan, errors.Join(plan.CheckHosts(ctx, s), plan.Findings.Err())
}

func (s *site) reconcile(ctx context.Context, round Round) (done []string, err error) {
	plan, err := s.plan(ctx)
	require.NoError(s.t, err)
	err = s.Reconcile(ctx, plan, round)
	done, s.done = s.done, nil
	return done, err
}

// apply returns the jobs of a round that succeeds.
func (s *site) apply() []string {
	s.t.Helper()
	done, err := s.reconcile(s.t.Context(), Round{Apply: true})
	require.NoError(s.t, err)
	return done
}

func (s *site) states() string {
	plan, _ := s.plan(s.t.Context())
	status, err := s.Status(plan)
	require.NoError(s.t, err)
	var states []string
	for _, slot := range status.Slots {
		states = append(states, slot.State+map[bool]string{true: "*"}[slot.Stale])
	}
	return strings.Join(states, " ")
}

func (s *site) claim(name string) *Grant {
	s.t.Helper()
	grant, err := s.Claim(s.t.Context(), name, 0)
	require.NoError(s.t, err)
	return grant
}

func (s *site) Machines(_ context.Context, cfg config.Config) ([]string, error) {
	return []string{cfg.File.Hosts[0].Name}, nil
}

func (s *site) run(ctx context.Context, verb, file string, release string) error {
	folder := state.Folder(filepath.Dir(filepath.Dir(file)))
	job := verb + " " + strings.TrimPrefix(filepath.Base(string(folder)), "ci-")
	s.mu.Lock()
	s.done, s.working, s.busiest = append(s.done, job), s.working+1, max(s.busiest, s.working+1)
	s.mu.Unlock()
	err := folder.Save(state.Record{Kubespray: "begun"})
	s.during(job)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.working--; s.fails[job] || ctx.Err() != nil {
		return errors.New(job + " went wrong")
	}
	return errors.Join(err, folder.Save(state.Record{Kubespray: release}),
		state.Replace(folder.Kubeconfig(), fmt.Append(nil, job, time.Now()), 0o600))
}

func (s *site) Build(ctx context.Context, file string, _ event.Sink) error {
	return s.run(ctx, "build", file, "built")
}

func (s *site) Wipe(ctx context.Context, file string, _ event.Sink) error {
	return s.run(ctx, "wipe", file, "")
}

func (s *site) Probe(_ context.Context, _ string, folder state.Folder) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fails["probe "+strings.TrimPrefix(filepath.Base(string(folder)), "ci-")] {
		return errors.New("a node is not Ready")
	}
	return nil
}

func TestApplyKeepsTheSizeWithinTheCoresAndTheLimit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for limit, want := range map[int]int{2: 2, 9: 3} {
		s := newSite(t)
		s.during = func(string) {
			require.Eventually(t, func() bool { s.mu.Lock(); defer s.mu.Unlock(); return s.busiest >= want }, time.Minute, time.Millisecond)
			time.Sleep(20 * time.Millisecond)
		}
		s.describe(fmt.Sprint("size: 4\nmaxConcurrent: ", limit), "a", "b", "c", "d", "e")
		require.ElementsMatch(t, []string{"build a", "build b", "build c", "build d"}, s.apply())
		require.Equal(t, want, s.busiest)
		require.Empty(t, s.apply())
		s.claim("job")
		require.Equal(t, []string{"build e"}, s.apply())
	}
}

func TestAFailingSlotIsSetAside(t *testing.T) {
	s := newSite(t)
	s.describe("size: 2\nmaxConcurrent: 1", "a", "b", "c")
	s.fails["build a"] = true
	done, err := s.reconcile(t.Context(), Round{Apply: true})
	require.ErrorContains(t, err, "have failed: a")
	require.Equal(t, []string{"build a", "build b", "build c"}, done)
	require.Equal(t, "failed ready ready", s.states())
	require.Empty(t, s.apply(), "the pool is full")

	s.claim("job")
	done, err = s.reconcile(t.Context(), Round{})
	require.Empty(t, done, "only an apply tries again so soon: %v", err)
	clear(s.fails)
	require.Equal(t, []string{"build a"}, s.apply(), "it resumes, without a wipe")
}

func TestStaleClustersGoOneAtATime(t *testing.T) {
	s := newSite(t)
	const object = "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}"
	s.write("a.yaml", fmt.Sprintf(object, "old"))
	s.describe("maxConcurrent: 1\ncustomization: {manifests: [a.yaml]}", "a", "b", "c")
	s.apply()
	held := s.claim("job")
	require.Equal(t, "a", held.Slot)

	s.write("a.yaml", "# A comment\r\n"+fmt.Sprintf(object, "old"))
	s.describe("customization:\n  manifests: [./a.yaml]", "a", "b", "c")
	require.Empty(t, s.apply())
	s.write("a.yaml", fmt.Sprintf(object, "new"))
	require.Equal(t, "claimed* ready* ready*", s.states())
	require.Equal(t, []string{"wipe b", "build b", "wipe c", "build c"}, s.apply())
	require.Equal(t, held, s.claim("job"))

	s.write("group_vars/all.yml", "broken: true")
	for _, job := range []string{"wipe b", "build b", "build b"} {
		s.fails = map[string]bool{job: true}
		done, err := s.reconcile(t.Context(), Round{Apply: true})
		require.Error(t, err)
		require.NotContains(t, done, "wipe c", "a bad change costs one cluster")
	}
	s.write("group_vars/all.yml", "broken: false")
	clear(s.fails)
	require.Equal(t, []string{"wipe b", "build b", "wipe c", "build c"}, s.apply())
}

func TestReleaseAndExpiry(t *testing.T) {
	s := newSite(t)
	s.describe("maxConcurrent: 1\nclaimLifetime: {default: 1h, maximum: 2h}", "a", "b")
	s.apply()
	first := s.claim("first")
	require.WithinDuration(t, time.Now().Add(time.Hour), first.Expires, time.Minute)
	capped, err := s.Claim(t.Context(), "capped", 9*time.Hour)
	require.NoError(t, err)
	require.WithinDuration(t, time.Now().Add(2*time.Hour), capped.Expires, time.Minute)
	_, err = s.Claim(t.Context(), "third", 0)
	require.ErrorContains(t, err, "2 claimed")

	_, err = s.Release("first")
	require.NoError(t, err)
	s.fails["wipe a"] = true
	_, err = s.reconcile(t.Context(), Round{})
	require.Error(t, err)
	_, err = s.Claim(t.Context(), "third", 0)
	require.ErrorIs(t, err, ErrNoneFree, "one that is not wiped is never handed out")
	clear(s.fails)
	require.Equal(t, []string{"wipe a", "build a"}, s.apply())

	next := s.claim("next")
	require.NotEqual(t, first.Kubeconfig, next.Kubeconfig)
	_, err = s.Release("first")
	require.NoError(t, err)
	require.Equal(t, "claimed claimed", s.states(), "a late release ends no other claim")
	_, err = s.Release("typo")
	require.ErrorContains(t, err, "no claim named")

	require.NoError(t, s.update(func(state *State) error { state.Slots["a"].Claim.Expires = time.Now(); return nil }))
	require.Equal(t, "used claimed", s.states())
	require.Equal(t, []string{"wipe a", "build a"}, s.apply())
}

func TestAnUnhealthyClusterIsNotHandedOut(t *testing.T) {
	defer func(own time.Duration) { probePause = own }(probePause)
	s := newSite(t)
	s.describe("maxConcurrent: 1", "a", "b")
	s.apply()
	s.fails["probe a"], s.fails["probe b"], probePause = true, false, 0
	require.Equal(t, "b", s.claim("job").Slot)
	_, err := s.Claim(t.Context(), "other", 0)
	require.ErrorContains(t, err, "slot a: a node is not Ready")
	s.fails["probe b"] = true
	done, err := s.reconcile(t.Context(), Round{Apply: true})
	require.ErrorContains(t, err, "have failed: a")
	require.Equal(t, []string{"wipe a", "build a"}, done)
}

func TestAnInterruptedJobResumes(t *testing.T) {
	s := newSite(t)
	s.describe("size: 1", "a", "b")
	ctx, stop := context.WithCancel(t.Context())
	s.during = func(string) { stop() }
	_, err := s.reconcile(ctx, Round{Apply: true})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, "building empty", s.states())
	require.Equal(t, []string{"build a"}, s.apply())
}

func TestASlotThatLeavesTheFile(t *testing.T) {
	s := newSite(t)
	s.describe("", "a")
	s.apply()
	// Its host moves to another slot, which must wait for the wipe.
	s.write("pool.yaml", "{apiVersion: kud/v1, kind: ClusterPool, name: ci, slots: [{name: b, hosts: [{name: host-a, roles: [etcd]}]}]}")
	require.Empty(t, s.apply())
	_, err := s.Claim(t.Context(), "job", 0)
	require.ErrorIs(t, err, ErrNoneFree)
	done, err := s.reconcile(t.Context(), Round{Apply: true, Prune: true})
	require.NoError(t, err)
	require.Equal(t, []string{"wipe a", "build b"}, done)
	require.Equal(t, "ready", s.states())
}

func TestAWaitingClaimIsServedWithOrWithoutAWatch(t *testing.T) {
	s := newSite(t)
	s.describe("size: 0", "a", "b", "c")
	grant, err := s.ClaimWaiting(t.Context(), "alone", 0, s.plan)
	require.NoError(t, err)
	require.Equal(t, "a", grant.Slot)

	ctx, stop := context.WithCancel(t.Context())
	var watch sync.WaitGroup
	watch.Go(func() { _, _ = s.reconcile(ctx, Round{Apply: true, Watch: time.Millisecond}) })
	defer func() { stop(); watch.Wait() }()
	require.Eventually(t, s.isReconciling, time.Minute, time.Millisecond)
	plan, _ := s.plan(ctx)
	require.ErrorIs(t, s.Reconcile(ctx, plan, Round{}), ErrBusy)
	_, err = s.ClaimWaiting(t.Context(), "served", 0, nil)
	require.NoError(t, err)
	require.Equal(t, "claimed claimed empty", s.states())

	s.describe("size: 1", "a", "b", "c")
	require.Eventually(t, func() bool { return s.states() == "claimed claimed ready" }, time.Minute, 10*time.Millisecond)
}

func TestTheStoredSampleOpens(t *testing.T) {
	s := newSite(t)
	s.describe("", "a", "b", "c")
	sample, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	s.write("root/_pools/ci/pool.json", string(sample))
	require.NoError(t, s.update(func(*State) error { return nil }))
	again, err := os.ReadFile(s.path("pool.json"))
	require.NoError(t, err)
	require.JSONEq(t, string(sample), string(again))
	require.Equal(t, "claimed* failed* empty", s.states())

	for content, want := range map[string]string{`{"format": 2}`: "reads up to 1", string(sample[:99]): "cannot read"} {
		s.write("root/_pools/ci/pool.json", content)
		_, err = s.Release("job")
		require.ErrorContains(t, err, want)
	}
}
