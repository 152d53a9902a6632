package cli

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/bundle"
	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/ui"
)

func (c console) bundleCommand() *cobra.Command {
	parent := &cobra.Command{
		Use: "bundle", Short: "Carry a cluster's downloads to an offline site", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(c.createBundleCommand(), c.verifyBundleCommand(), c.serveBundleCommand(), c.pushBundleCommand())
	return parent
}

func (c console) createBundleCommand() *cobra.Command {
	var cmd *cobra.Command
	var wanted command.Collection
	cmd = c.clusterCommand("create FOLDER", "Download everything that a cluster needs, or resume that",
		func(ctx context.Context, request command.Request, asJSON bool) error {
			if asJSON {
				return finding.Refuse("output", "kud bundle create prints no JSON", "Run `kud bundle verify -o json` after it.")
			}
			request.Events = event.NewStream(c.secrets.Mask, func(e event.Event) {
				if e.Kind == event.Warning {
					_, _ = fmt.Fprintln(c.stderr, "warning:", e.Message)
				} else {
					c.say(e.Message)
				}
			})
			wanted.Dir, wanted.Architectures, wanted.SkipImages = settings.Absolute(cmd.Flags().Arg(0)), settings.Words(wanted.Architectures), settings.Words(wanted.SkipImages)
			if err := command.CreateBundle(ctx, request, wanted); err != nil {
				return err
			}
			if wanted.ToolchainOnly {
				c.say("The toolchain is in " + wanted.Dir + ". To finish the bundle, run this again without --toolchain-only.")
				return nil
			}
			return withBundle(cmd, func(b *bundle.Bundle) error { return ui.Bundle(c.stdout, b) })
		}, showOnly(namingFlags, []string{
			"runtime", "manifests", "addons", "addons-dir", "extra-vars", "test-image", "skip-check", "kata", "kata-chart", "kata-version",
			"kata-plain-http",
			"kata-shims", "kata-values", "ask-vault-pass", "vault-password-file", "vault-id",
		}))
	cmd.Args = cobra.ExactArgs(1)
	cmd.Flags().StringSliceVar(&wanted.Architectures, "arch", []string{"amd64"}, "the nodes' `architectures`")
	cmd.Flags().StringSliceVar(&wanted.SkipImages, "skip-image", nil, "`images` to leave out, such as those that only the site has")
	cmd.Flags().BoolVar(&wanted.ToolchainOnly, "toolchain-only", false,
		"collect only kubespray, and the Python wheels for a machine like this one")
	return cmd
}

// withBundle verifies the bundle that a command names, before any use of it.
func withBundle(cmd *cobra.Command, use func(*bundle.Bundle) error) error {
	b, err := bundle.Open(cmd.Context(), settings.Absolute(cmd.Flags().Arg(0)))
	if err != nil {
		return err
	}
	defer b.Close()
	return use(b)
}

func (c console) verifyBundleCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify FOLDER", Short: "Check every file of a bundle, and list the OS packages that the nodes need",
		Args: cobra.ExactArgs(1)}
	output := addOutputFlag(cmd.Flags())
	cmd.RunE = func(*cobra.Command, []string) error {
		asJSON, err := output()
		if err != nil {
			return err
		}
		return withBundle(cmd, func(b *bundle.Bundle) error { return printResult(c, b, asJSON, ui.Bundle) })
	}
	return cmd
}

func (c console) serveBundleCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve FOLDER", Short: "Serve a bundle as a file mirror and a registry, without TLS",
		Args: cobra.ExactArgs(1)}
	address := cmd.Flags().String("listen", ":8080", "`address` to listen on, as HOST:PORT or :PORT")
	cmd.RunE = func(*cobra.Command, []string) error {
		return withBundle(cmd, func(b *bundle.Bundle) error {
			listener, err := net.Listen("tcp", *address)
			if err != nil {
				return finding.Refuse("listen", err.Error(), "Give --listen a free port of this machine, as HOST:PORT or :PORT.")
			}
			host, port, _ := net.SplitHostPort(listener.Addr().String())
			if net.ParseIP(host).IsUnspecified() {
				host = "THIS-MACHINE"
			}
			c.say(fmt.Sprintf("Serving the bundle. In cluster.yaml, write:\nmirror: {files: %[1]q, registry: %[1]q}",
				"http://"+net.JoinHostPort(host, port)))
			return b.Serve(cmd.Context(), listener,
				func(path string) { _, _ = fmt.Fprintf(c.stderr, "warning: the bundle lacks %q\n", path) })
		})
	}
	return cmd
}

func (c console) pushBundleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "push FOLDER [--registry REGISTRY] [--files FOLDER|URL]", Short: "Copy a bundle to your own registry and web server",
		Args: cobra.ExactArgs(1),
		Long: "Copy a bundle to your own registry and web server.\nThe login is $KUD_PUSH_USERNAME and $KUD_PUSH_PASSWORD or, for the registry, docker's.",
	}
	registry := cmd.Flags().String("registry", "", "`registry` for the images and charts, as in mirror.registry")
	files := cmd.Flags().String("files", "", "`target` of the files: a web server's folder, or a URL that takes PUT")
	cmd.RunE = func(*cobra.Command, []string) error {
		mirror, folder := config.Mirror{Registry: *registry}, settings.Absolute(*files)
		if strings.Contains(*files, "://") {
			mirror.Files, folder = *files, ""
		}
		found := mirror.Validate()
		if *registry+*files == "" {
			found.Refuse("bundle", "there is nowhere to push to", "Give --registry, --files or both.")
		}
		if err := found.Err(); err != nil {
			return err
		}
		access := bundle.Access{Username: settings.Variable("KUD_PUSH_USERNAME"), Password: settings.Variable("KUD_PUSH_PASSWORD")}
		c.secrets.Add(access.Password)
		return withBundle(cmd, func(b *bundle.Bundle) (err error) {
			if folder != "" {
				err = b.CopyFiles(cmd.Context(), folder, c.say)
			} else if mirror.Files != "" {
				err = b.UploadFiles(cmd.Context(), mirror, access, c.say)
			}
			if err != nil || mirror.Registry == "" {
				return err
			}
			return b.PushImages(cmd.Context(), mirror, access, c.say)
		})
	}
	return cmd
}
