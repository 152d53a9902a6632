// Package standin holds small replacements for what the lab cannot always have: kubespray and the Kata chart.
package standin

import (
	"embed"
	"io/fs"
)

//go:embed kata-deploy
var files embed.FS

// KataChart returns the folder of the stand-in kata-deploy chart.
func KataChart() (fs.FS, error) { return fs.Sub(files, "kata-deploy") }

// Balancer is the Python program that stands in for a load balancer.
//
//go:embed balancer.py
var Balancer string
