// Command kud takes machines to a Kubernetes cluster that is proven to work.
package main

import (
	"context"
	"os"

	"kud/orchestrator"
)

func main() {
	os.Exit(orchestrator.Run(context.Background(), os.Args, os.Stdout, os.Stderr))
}
