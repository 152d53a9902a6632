package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state/fingerprint"
)

const (
	lockCheck = "lock"
	// A lock outlives two heartbeats that get lost.
	heartbeat, lockExpiry = time.Minute, 200 * time.Second
	releaseLimit          = 15 * time.Second
)

// controllerID is the same for the processes that can see each other.
var controllerID = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // these two are Linux's alone
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fingerprint.Of(name, boot, namespace)[:16]
})

// lockLine is the argument of take_lock in playbooks/files/lock.sh.
func (s *session) lockLine(expiry time.Duration) string {
	owner, _ := os.Hostname()
	if current, err := user.Current(); err == nil {
		owner = current.Username + "@" + owner
	}
	return fmt.Sprintf("%.0f %s-%d%s kud %s of %s, process %[3]d", expiry.Seconds(), controllerID(), os.Getpid(), s.series(), s.input.Goal, owner)
}

// series ends the token of the runs that follow one another on different machines, as the pods of a Job do.
func (s *session) series() string {
	if s.input.Config.LockID == "" {
		return ""
	}
	return "-" + fingerprint.Of(s.input.Config.LockID)[:16]
}

// lockedHosts are those that every controller of the cluster goes to.
func (s *session) lockedHosts() []string {
	if s.readOnly {
		return nil
	}
	return s.input.Inventory.Names(inventory.ControlPlane)
}

// holder is another run that has the lock on a host.
type holder struct{ seconds, token, owner string }

func parseHolder(report string) holder {
	parts := append(strings.SplitN(report, " ", 3), "", "")
	return holder{parts[0], parts[1], parts[2]}
}

// isDead reports whether the holder is of this run's series, or ran on this machine and has ended.
// Nobody then needs to wait for its lock to expire.
func (h holder) isDead(series string) bool {
	if series != "" && strings.HasSuffix(h.token, series) {
		return true
	}
	machine, process, _ := strings.Cut(h.token, "-")
	process, _, _ = strings.Cut(process, "-")
	pid, err := strconv.Atoi(process)
	return machine == controllerID() && err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// holdLock follows preflight, which has tried to take the lock on these hosts.
func (s *session) holdLock(ctx context.Context, answers map[string]answer, out *engine.Output) error {
	hosts := slices.DeleteFunc(s.lockedHosts(), func(host string) bool { return answers[host] == nil })
	if len(hosts) == 0 {
		return nil
	}
	// A copy, since the steps go on changing the session's Ansible.
	keeper := &session{ansible: s.ansible, workDir: s.workDir, logins: s.logins, input: s.input}
	keeper.ansible.Env = append(slices.Clone(s.ansible.Env), s.impatientSSH())
	take := func(ctx context.Context, expiry time.Duration, from map[string]answer) (map[string]answer, error) {
		return keeper.runScript(ctx, script{
			title: "Hold the lock", files: []string{"lock.sh", "hold.sh"}, hosts: hosts,
			arguments: func(host string) []string {
				return []string{keeper.lockLine(expiry), parseHolder(from[host].first("locked")).token}
			},
		}, quiet{io.Discard})
	}
	s.onClose(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseLimit)
		defer cancel()
		_, _ = take(ctx, 0, nil) // else it expires
	})

	host, other := firstHolder(hosts, answers, func(h holder) bool { return !h.isDead(s.series()) && !s.Config.Waived(lockCheck) })
	if _, stale := firstHolder(hosts, answers, func(holder) bool { return true }); host == "" && stale.token != "" {
		if !stale.isDead(s.series()) {
			out.Warnf("taking the lock from %s", stale.owner)
		}
		again, err := take(ctx, lockExpiry, answers)
		if err != nil {
			return err
		}
		host, other = firstHolder(hosts, again, func(holder) bool { return true })
	}
	if host != "" {
		s.found = append(s.found, finding.Finding{
			Check: lockCheck, Severity: finding.Error, Host: host, Message: fmt.Sprintf("%s: the cluster is locked by %s", host, other.owner),
			Hint: fmt.Sprintf("Wait for that run. If it is dead, its lock expires in %s s; --skip-check lock takes it now.", other.seconds),
		})
		return nil
	}

	ctx, stop := context.WithCancel(ctx)
	var beating sync.WaitGroup
	s.onClose(func() { stop(); beating.Wait() })
	beating.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(heartbeat):
			}
			answers, _ := take(ctx, lockExpiry, nil) // a host that is rebooting gets the next
			if host, other := firstHolder(hosts, answers, func(holder) bool { return true }); host != "" {
				s.abort(fmt.Errorf("%s has taken the lock on %s, so this run stops", other.owner, host))
			}
		}
	})
	return nil
}

func firstHolder(hosts []string, answers map[string]answer, counts func(holder) bool) (string, holder) {
	for _, host := range hosts {
		if report := answers[host].first("locked"); report != "" && counts(parseHolder(report)) {
			return host, parseHolder(report)
		}
	}
	return "", holder{}
}
