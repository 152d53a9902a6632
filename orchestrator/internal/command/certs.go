package command

import (
	"context"
	"errors"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/kubernetes/certs"
	"kud/orchestrator/internal/load"
)

// ListCertificates asks over SSH, so that it works when they have expired. A host that is silent is a warning.
func ListCertificates(ctx context.Context, request Request) (certs.List, error) {
	request.Findings = nil // a wrong setting for another command must not hide an expiry
	t, _, err := reach(ctx, request)
	defer t.close()
	list := certs.List{Format: 1}
	if err == nil {
		err = errors.Join(t.Findings.Err(), load.RequireHosts(t.Config, "certs"))
	}
	if err != nil {
		return list, err
	}
	out := request.output()
	if list.Certificates, err = cluster.Certificates(ctx, t.nodes, t.hosts().Members(), out); len(list.Certificates) > 0 && err != nil {
		out.Warnf("the list is not complete: %s", out.Summary(err))
		return list, context.Cause(ctx)
	} else if err == nil && len(list.Certificates) == 0 {
		err = errors.New("these hosts hold no certificate of a cluster\nInstall one with `kud apply`")
	}
	return list, err
}
