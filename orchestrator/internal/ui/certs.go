package ui

import (
	"io"
	"time"

	"kud/orchestrator/internal/kubernetes/certs"
)

// Certificates prints them for people, the first to end first.
func Certificates(out io.Writer, list certs.List) error {
	t, now := newTable(out), time.Now()
	t.row("HOST\tCERTIFICATE\tEXPIRES\tLEFT")
	for _, certificate := range list.Certificates {
		t.row("%s\t%s\t%s\t%s", certificate.Host, printable(certificate.Path), when(certificate.Expires), certificate.Left(now))
	}
	return t.Flush()
}
