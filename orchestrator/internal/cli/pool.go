package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli/pooled"
	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/poolfile"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/pool"
	"kud/orchestrator/internal/ui"
)

// poolRun is one command on a pool.
type poolRun struct {
	console
	pool.Pool
	file     string
	base     config.Config
	argument string
	asJSON   bool
}

func (c console) poolCommand() *cobra.Command {
	parent := &cobra.Command{
		Use: "pool", Short: "Keep clusters from one template ready to claim", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	add := func(use, short string, args cobra.PositionalArgs, run func(poolRun, context.Context) error) *pflag.FlagSet {
		cmd := &cobra.Command{Use: use + " (-f FILE | --name POOL)", Short: short, Args: args}
		flags := cmd.Flags()
		file := flags.StringP("file", "f", "", "the pool's `file`")
		name := flags.String("name", "", "`name` of a pool that has been applied")
		output := addOutputFlag(flags)
		cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
			r := poolRun{console: c, file: settings.Absolute(*file), argument: flags.Arg(0)}
			if r.asJSON, err = output(); err != nil {
				return err
			}
			if err := r.open(*name); err != nil {
				return err
			}
			return run(r, cmd.Context())
		}
		parent.AddCommand(cmd)
		return flags
	}
	add("plan", "Show each slot's final spec and manifests, with no connection", cobra.NoArgs, poolRun.showPlan)
	add("status", "Show the slots, their claims, and why some have failed", cobra.NoArgs, poolRun.showStatus)

	var watch, prune, wait, later bool
	var interval, lifetime, timeout time.Duration
	flags := add("apply", "Wipe the used clusters, build the missing ones, and replace the stale", cobra.NoArgs,
		func(r poolRun, ctx context.Context) error {
			round := pool.Round{Apply: true, Prune: prune}
			if watch {
				round.Watch = max(interval, time.Second)
			}
			return r.apply(ctx, round)
		})
	flags.BoolVar(&watch, "watch", false, "keep running until stopped")
	flags.DurationVar(&interval, "interval", time.Minute, "with --watch, the time between readings of the file and of the clusters' health")
	flags.BoolVar(&prune, "prune", false, "wipe the slots that are no longer in the file")

	flags = add("claim [CLAIM]", "Take a cluster, and print its kubeconfig", cobra.MaximumNArgs(1),
		func(r poolRun, ctx context.Context) error {
			if lifetime < 0 || timeout <= 0 {
				return finding.Refuse("timeout", "--lifetime or --timeout is no length of time", "Give a positive time, such as 90m.")
			}
			if !wait {
				return r.claim(ctx, lifetime, 0)
			}
			return r.claim(ctx, lifetime, timeout)
		})
	flags.DurationVar(&lifetime, "lifetime", 0, "time until the claim expires (default: the pool's)")
	flags.BoolVar(&wait, "wait", false, "wait for a cluster, and build one if no other command does")
	flags.DurationVar(&timeout, "timeout", time.Hour, "timeout of --wait")

	flags = add("release CLAIM", "End a claim, and wipe and rebuild its cluster", cobra.ExactArgs(1),
		func(r poolRun, ctx context.Context) error { return r.release(ctx, later) })
	flags.BoolVar(&later, "later", false, "leave the wipe to the next kud pool apply")
	return parent
}

// open finds the pool. Faults in its file show only where its content is needed: a claim must not depend on another job's secrets.
func (r *poolRun) open(name string) (err error) {
	if (r.file == "") == (name == "") {
		return finding.Refuse("pool", "no pool is named, or two are", "Give either -f with its file, or --name.")
	}
	opts := settings.New(pflag.NewFlagSet("pool", pflag.ContinueOnError))
	base, found := opts.FromFlagsAndEnvironment()
	if err := found.Err(); err != nil {
		return err
	}
	r.secrets.AddEnvironment(os.Environ())
	r.base, r.Pool = base, pool.Pool{Root: base.Root, Name: name, Clusters: pooled.Clusters{Base: base, Secrets: r.secrets},
		Events: r.asides()}
	if r.file != "" {
		file, _ := poolfile.Load(r.file)
		r.Name = file.Name
		return nil
	}
	if err := config.CheckName(name); err != nil {
		return err
	}
	r.file, err = r.RecordedFile()
	return err
}

// plan reads the pool's file and its slots' hosts.
func (r poolRun) plan(ctx context.Context) (*pool.Plan, error) {
	plan := pool.MakePlan(r.file, r.base)
	if plan.Name != r.Name {
		plan.Findings.Refuse("pool", fmt.Sprintf("%s no longer describes the pool %s", r.file, r.Name), "Give the pool's file with -f.")
	}
	err := plan.CheckHosts(ctx, r.Clusters)
	plan.Findings = plan.Findings.Masked(r.secrets.Mask)
	return plan, err
}

// requireName is for a file so broken that it does not tell the pool's name.
func (r poolRun) requireName() error {
	if r.Name != "" {
		return nil
	}
	return pool.MakePlan(r.file, r.base).Findings.Err()
}

func (r poolRun) showPlan(ctx context.Context) error {
	plan, err := r.plan(ctx)
	if err == nil {
		err = printResult(r.console, plan, r.asJSON, ui.PoolPlan)
	}
	if err == nil && plan.Findings.Err() != nil {
		return errPlanRefused
	}
	return err
}

func (r poolRun) showStatus(context.Context) error {
	plan := pool.MakePlan(r.file, r.base)
	if faults := plan.Findings.Err(); faults != nil {
		if _, err := r.RecordedFile(); r.Name == "" || err != nil {
			return faults
		}
		r.Events.Emit(event.Event{Kind: event.Warning, Message: "going by the last apply, since the file has errors: " + faults.Error()})
	}
	status, err := r.Status(plan)
	if err != nil {
		return err
	}
	return printResult(r.console, status, r.asJSON, ui.PoolStatus)
}

// showingProgress returns the run with a display on a screen.
func (r poolRun) showingProgress(screen *ui.Screen) poolRun {
	display := ui.PoolProgress(screen)
	if r.asJSON {
		display = event.JSON(screen.Stdout())
	}
	r.Events = event.NewStream(r.secrets.Mask, display)
	return r
}

func (r poolRun) reconcile(ctx context.Context, round pool.Round) error {
	plan, err := r.plan(ctx)
	if err := cmp.Or(err, plan.Findings.Err()); err != nil {
		return err
	}
	err = r.Reconcile(ctx, plan, round)
	if status, _ := r.Status(plan); status != nil && !errors.Is(err, pool.ErrBusy) {
		r.Events.Emit(event.Event{Kind: event.Note,
			Message: fmt.Sprintf("Pool %s has %d free, and is to have %d", r.Name, status.Free, status.Size)})
		for _, slot := range status.Slots {
			if slot.Removed {
				r.Events.Emit(event.Event{Kind: event.Warning,
					Message: "the slot " + slot.Name + " is no longer in the file, and is not handed out. `kud pool apply --prune` wipes it"})
			}
		}
	}
	return err
}

func (r poolRun) apply(ctx context.Context, round pool.Round) error {
	err := r.showingProgress(r.screen).reconcile(ctx, round)
	if errors.Is(err, pool.ErrBusy) {
		return finding.Refuse("lock", err.Error(), "Wait for it to end, or stop it. With --watch, it reads the file again by itself.")
	}
	return err
}

func (r poolRun) claim(ctx context.Context, lifetime, patience time.Duration) error {
	name, err := pool.ClaimName(r.argument)
	if err := cmp.Or(err, r.requireName()); err != nil {
		return err
	}
	var grant *pool.Grant
	if patience == 0 {
		if grant, err = r.Claim(ctx, name, lifetime); errors.Is(err, pool.ErrNoneFree) {
			return fmt.Errorf("%w\nGive --wait, or run `kud pool apply`", err)
		}
	} else {
		ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %s", patience))
		defer cancel()
		// stdout is for the kubeconfig alone.
		waiting := r.showingProgress(ui.NewScreen(r.stderr, r.stderr))
		grant, err = waiting.ClaimWaiting(ctx, name, lifetime, waiting.plan)
	}
	if err != nil {
		return err
	}
	return printResult(r.console, grant, r.asJSON, func(out io.Writer, grant *pool.Grant) error {
		until := "it is released"
		if !grant.Expires.IsZero() {
			until = grant.Expires.Local().Format(time.DateTime)
		}
		_, _ = fmt.Fprintf(r.stderr, "The claim %s holds the cluster %s until %s. To end it: kud pool release --name %s %[1]s\n",
			grant.Claim, grant.Cluster, until, r.Name)
		_, err := io.WriteString(out, grant.Kubeconfig)
		return err
	})
}

func (r poolRun) release(ctx context.Context, later bool) error {
	if err := r.requireName(); err != nil {
		return err
	}
	slot, err := r.Release(r.argument)
	if err != nil {
		return err
	}
	r = r.showingProgress(r.screen)
	r.Events.Emit(event.Event{Kind: event.Note,
		Message: fmt.Sprintf("The claim %s on slot %s has ended. Its kubeconfig works until the slot is wiped.", r.argument, slot)})
	if later {
		return nil
	}
	if err = r.reconcile(ctx, pool.Round{}); errors.Is(err, pool.ErrBusy) {
		r.Events.Emit(event.Event{Kind: event.Note, Message: "The command that is at work on the pool wipes it."})
		return nil
	} else if _, refused := errors.AsType[finding.Refusal](err); refused {
		return errors.New("the slot is not wiped: " + err.Error()) // no refusal, since the claim has ended
	}
	return err
}
