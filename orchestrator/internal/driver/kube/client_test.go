package kube

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAWaitEndsSoonAfterItCan(t *testing.T) {
	for ready, latest := range map[time.Duration]time.Duration{
		850 * time.Millisecond: 950 * time.Millisecond, 3300 * time.Millisecond: 3630 * time.Millisecond, time.Hour: time.Hour + 2*time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			began, tries := time.Now(), 0
			require.NoError(t, Await(t.Context(), 2*time.Hour, func(context.Context) error {
				if tries++; time.Since(began) < ready {
					return errors.New("not yet")
				}
				return nil
			}))
			require.LessOrEqual(t, time.Since(began), latest)
			require.Less(t, tries, 50+int(ready/(2*time.Second)))
		})
	}
}
