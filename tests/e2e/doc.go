// Package e2e holds the scenarios that run kud against the lab. They need root
// and the build tag "lab": run them with `make e2e`.
package e2e
