package pool

import (
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

// ErrNoneFree says that no cluster can be claimed now.
var ErrNoneFree = errors.New("no healthy cluster is free")

// Grant is a claim as its holder gets it. Its JSON form is a released interface.
type Grant struct {
	Format  int       `json:"format"`
	Claim   string    `json:"claim"`
	Slot    string    `json:"slot"`
	Cluster string    `json:"cluster"`
	Expires time.Time `json:"expires,omitzero"`
	// Kubeconfig is the content, not a path: that would lead to the next holder's too.
	Kubeconfig string `json:"kubeconfig"`
}

// ClaimName checks a claim's name, and makes one up for none.
func ClaimName(name string) (string, error) {
	if name = cmp.Or(name, "claim-"+strings.ToLower(cryptorand.Text()[:10])); !config.SafeName(name) {
		return "", finding.Refuse("claim", fmt.Sprintf("%q is no name for a claim", name),
			"Use up to 63 letters, digits, dots, hyphens and underscores.")
	}
	return name, nil
}

func (s *State) heldBy(claim string) (slot string) {
	for name, slot := range s.Slots {
		if slot.Claim != nil && slot.Claim.Name == claim {
			return name
		}
	}
	return ""
}

// Claim hands out a cluster. A name that holds one gets it again, so a claimant that was killed can just ask again.
func (p Pool) Claim(ctx context.Context, name string, lifetime time.Duration) (*Grant, error) {
	unhealthy := map[string]error{}
	for crowded := false; ; crowded = true {
		seen, _, err := p.load()
		if err != nil {
			return nil, err
		}
		slot := seen.heldBy(name)
		if slot == "" {
			if slot = seen.choose(unhealthy, crowded); slot == "" {
				return nil, seen.whyNoneIsFree(unhealthy)
			}
			// Before the claim, since a cluster that has been handed out can never be free again.
			if unhealthy[slot] = p.probe(ctx, slot); ctx.Err() != nil {
				return nil, context.Cause(ctx)
			} else if unhealthy[slot] != nil {
				continue
			}
		}
		var grant *Grant
		err = p.update(func(s *State) error {
			if now := s.Slots[slot]; s.heldBy(name) == "" && now != nil && now.isFree() && now.Since.Equal(seen.Slots[slot].Since) {
				now.enter(Claimed)
				now.Claim = &Claim{Name: name, Expires: s.endOf(lifetime)}
			}
			if s.heldBy(name) != slot {
				return nil
			}
			kubeconfig, err := os.ReadFile(p.folder(slot).Kubeconfig())
			grant = &Grant{1, name, slot, p.clusterName(slot), s.Slots[slot].Claim.Expires, string(kubeconfig)}
			return err
		})
		if err != nil || grant != nil {
			return grant, err
		}
	}
}

// choose takes the oldest that is not stale. Claimants that have met take any, or they would all meet again at the next.
func (s *State) choose(unhealthy map[string]error, crowded bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Slots)),
		func(name string) bool { return !s.Slots[name].isFree() || unhealthy[name] != nil })
	if fresh := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.Slots[name].Stale }); len(fresh) > 0 {
		names = fresh
	}
	switch {
	case len(names) == 0:
		return ""
	case crowded:
		return names[rand.IntN(len(names))]
	default:
		return slices.MinFunc(names, func(a, b string) int { return s.Slots[a].Since.Compare(s.Slots[b].Since) })
	}
}

func (s *State) endOf(lifetime time.Duration) time.Time {
	if lifetime = cmp.Or(lifetime, s.Lifetime, s.MaxLifetime); lifetime == 0 {
		return time.Time{}
	}
	return time.Now().UTC().Add(min(lifetime, cmp.Or(s.MaxLifetime, lifetime)))
}

func (s *State) whyNoneIsFree(unhealthy map[string]error) error {
	counts := map[string]int{}
	var parts, faults []string
	for _, name := range slices.Sorted(maps.Keys(s.Slots)) {
		shown := s.Slots[name].shown()
		if unhealthy[name] != nil {
			shown, faults = "not healthy", append(faults, fmt.Sprintf("\nslot %s: %v", name, unhealthy[name]))
		}
		counts[shown]++
	}
	for _, phase := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[phase], " ", phase))
	}
	return fmt.Errorf("%w: %s%s", ErrNoneFree, cmp.Or(strings.Join(parts, ", "), "none was built"),
		strings.Join(faults[:min(len(faults), 3)], ""))
}

// Release ends a claim, and returns its slot. The cluster is wiped by the next reconciliation.
func (p Pool) Release(claim string) (slot string, err error) {
	err = p.update(func(s *State) error {
		if slot = s.heldBy(claim); slot != "" {
			s.Slots[slot].enter(Used)
			return nil
		}
		for name, other := range s.Slots {
			if other.LastClaim == claim && claim != "" {
				slot = name
				return nil
			}
		}
		return finding.Refuse("claim", fmt.Sprintf("the pool %s has no claim named %q", p.Name, claim),
			"`kud pool status` lists the claims. One that has expired needs no release.")
	})
	return slot, err
}
