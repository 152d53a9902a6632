package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/ui"
)

func (c console) certsCommand() *cobra.Command {
	certs := c.clusterCommand("certs", "List every certificate of the hosts, with its expiry", c.listCertificates, showing())
	certs.AddCommand(c.clusterCommand("renew", "Renew the certificates, one host at a time, also after they have expired",
		c.goal(plan.Renew), showing("yes", "limit")))
	return certs
}

func (c console) listCertificates(ctx context.Context, request command.Request, asJSON bool) error {
	request.Events = c.asides()
	list, err := command.ListCertificates(ctx, request)
	if err != nil {
		return err
	}
	return printResult(c, list, asJSON, ui.Certificates)
}
