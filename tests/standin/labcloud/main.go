// Command labcloud is a stand-in for a cloud: "labcloud controller" initialises nodes, and "labcloud storage" serves claims.
// Both need a token that starts with "valid-" in LABCLOUD_TOKEN, and read it only once, as real ones do.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func main() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	log.Print("the API server is at ", config.Host)
	run := map[string]func(context.Context, kubernetes.Interface){"controller": runController, "storage": runStorage}[os.Args[1]]
	run(context.Background(), kubernetes.NewForConfigOrDie(config))
}

// refusal quotes the token on purpose: kud must mask it in the log lines that it shows.
type refusal string

func (r refusal) Error() string { return "the lab's cloud refuses the token " + string(r) }

func logIn() error {
	if token := os.Getenv("LABCLOUD_TOKEN"); !strings.HasPrefix(token, "valid-") || token != strings.TrimSpace(token) {
		return refusal(token)
	}
	return nil
}
