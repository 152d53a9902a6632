// Command doorman is a stand-in for an addon's admission webhook. It admits everything, but only starts
// to listen after a while, so its pod is ready long before it answers.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"time"
)

func main() {
	time.Sleep(8 * time.Second)
	http.HandleFunc("POST /admit", func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		_ = json.NewDecoder(r.Body).Decode(&review) // the API server refuses an answer without the UID
		_ = json.NewEncoder(w).Encode(map[string]any{
			"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": map[string]any{"uid": review.Request.UID, "allowed": true},
		})
	})
	log.Fatal(http.ListenAndServeTLS(":8443", "/tls/tls.crt", "/tls/tls.key", nil))
}
