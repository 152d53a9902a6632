// Command lab runs throw-away nodes for testing kud. See docs/lab.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"kud/tests/lab"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root := &cobra.Command{Use: "lab", Short: "Throw-away nodes for testing kud", SilenceUsage: true, SilenceErrors: true}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(prepareCommand(), upCommand(), downCommand(), execCommand(), nodeCommand(), envCommand())
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func addArtifactFlags(cmd *cobra.Command, opts *lab.Options) {
	cmd.Flags().StringVar(&opts.KubeVersion, "kube-version", lab.DefaultKubeVersion, "Kubernetes version")
	cmd.Flags().BoolVar(&opts.Minimal, "minimal", false, "take containerd 1.7 and a bridge, as the stand-in for kubespray needs")
	cmd.Flags().BoolVar(&opts.Emulated, "emulated", false, "add a worker with a kernel of its own, under QEMU")
}

func prepareCommand() *cobra.Command {
	opts := lab.Options{Log: os.Stderr}
	cmd := &cobra.Command{
		Use: "prepare", Short: "Build and cache the root file system, binaries and images", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return lab.Prepare(cmd.Context(), opts) },
	}
	addArtifactFlags(cmd, &opts)
	return cmd
}

func upCommand() *cobra.Command {
	opts := lab.Options{Log: os.Stderr}
	cmd := &cobra.Command{
		Use: "up", Short: "Replace any old lab with fresh nodes", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.Nodes == 0 {
				return errors.New("--nodes must be at least 1")
			}
			_, err := lab.Up(cmd.Context(), opts)
			if errors.Is(err, lab.ErrSharedCgroup) {
				return errors.Join(err, restartInScope())
			}
			return err
		},
	}
	cmd.Flags().IntVar(&opts.Nodes, "nodes", lab.DefaultNodes, "number of nodes")
	cmd.Flags().BoolVar(&opts.Bastion, "bastion", false, "let the controller reach the nodes only through a bastion")
	addArtifactFlags(cmd, &opts)
	return cmd
}

// restartInScope asks systemd, once, for the cgroup that this command needs to itself.
func restartInScope() error {
	const marker = "LAB_IN_SCOPE=1"
	if slices.Contains(os.Environ(), marker) {
		return nil
	}
	cmd := exec.Command("systemd-run", append([]string{"--quiet", "--scope", "--property=Delegate=yes"}, os.Args...)...)
	cmd.Env = append(os.Environ(), marker)
	return become(cmd)
}

func downCommand() *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "Remove the lab, also after a crash", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return lab.Down(cmd.Context()) },
	}
}

func execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "exec CMD...", Short: "Run a command in the controller's network", Args: cobra.MinimumNArgs(1),
		RunE: withLab(func(cmd *cobra.Command, l *lab.Lab, args []string) error {
			return become(l.Command(cmd.Context(), args[0], args[1:]...))
		}),
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func nodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "node NAME CMD...", Short: "Run a command as root inside a node", Args: cobra.MinimumNArgs(2),
		RunE: withLab(func(cmd *cobra.Command, l *lab.Lab, args []string) error {
			return become(l.NodeCommand(cmd.Context(), args[0], args[1], args[2:]...))
		}),
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func envCommand() *cobra.Command {
	return &cobra.Command{
		Use: "env", Short: "Print what exec adds to the environment, as shell exports", Args: cobra.NoArgs,
		RunE: withLab(func(_ *cobra.Command, l *lab.Lab, _ []string) error {
			for _, variable := range l.Env() {
				fmt.Println("export", variable)
			}
			fmt.Printf("export PATH=\"%s:$PATH\"\n", filepath.Dir(l.Kubectl()))
			return nil
		}),
	}
}

func withLab(run func(*cobra.Command, *lab.Lab, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		l, err := lab.Open()
		if err != nil {
			return err
		}
		return run(cmd, l, args)
	}
}

// become replaces this process with the command, so that signals and the exit code need no forwarding.
func become(cmd *exec.Cmd) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Environ())
}
