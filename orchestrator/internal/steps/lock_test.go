package steps_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/ansible"
)

const hold = "Hold the lock"

var lockedByAnn = ansible.Answer{"locked": {"90 elsewhere-7 kud apply of ann@desk"}}

func newLock(s *site) *cluster.Lock {
	return &cluster.Lock{Nodes: s.nodes, Hosts: s.hosts.ControlPlane()}
}

func TestALockIsRenewedAndReleasedOnTheHostsThatAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		lock := newLock(s)
		found, err := lock.Hold(t.Context(), cluster.Answers{"c2": {}}, s.out)
		require.NoError(t, err)
		require.Empty(t, found)
		time.Sleep(150 * time.Second)
		lock.Release()
		time.Sleep(time.Hour)
		require.Equal(t, []string{hold + ": c2", hold + ": c2", hold + ": c2"}, s.nodes.ran)
		require.Equal(t, []string{strings.Replace(lock.Question(), "lock=200 ", "0 ", 1), ""}, s.nodes.scripts[hold].ArgumentsFor("c2"))
	})
}

func TestAnotherRunsLockIsTakenOnlyByForce(t *testing.T) {
	s, answers := newSite(t), cluster.Answers{"c1": {}, "c2": lockedByAnn}
	lock := newLock(s)
	found, err := lock.Hold(t.Context(), answers, s.out)
	require.NoError(t, err)
	require.ErrorContains(t, found.Err(), "c2: the cluster is locked by kud apply of ann@desk")
	require.Empty(t, s.nodes.ran)
	lock.Release()
	require.Empty(t, s.nodes.scripts[hold].ArgumentsFor("c2")[1], "the release replaces her lock")

	lock.Force = true
	found, err = lock.Hold(t.Context(), answers, s.out)
	defer lock.Release()
	require.NoError(t, err)
	require.Empty(t, found)
	require.Equal(t, "elsewhere-7", s.nodes.scripts[hold].ArgumentsFor("c2")[1])
	require.Contains(t, s.said, "taking the lock from kud apply of ann@desk")
}

func TestARunLearnsThatItsLockIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, lost := newSite(t), make(chan error, 1)
		lock := newLock(s)
		lock.Lost, s.nodes.reports[hold] = func(err error) { lost <- err }, map[string]any{"c1": lockedByAnn}
		_, err := lock.Hold(t.Context(), cluster.Answers{"c1": {}}, s.out)
		defer lock.Release()
		require.NoError(t, err)
		time.Sleep(90 * time.Second)
		require.Len(t, lost, 1)
		require.EqualError(t, <-lost, "kud apply of ann@desk has taken the lock on c1, so this run stops")
	})
}
