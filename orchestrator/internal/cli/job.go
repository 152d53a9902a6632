package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/config/terraform"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/job"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/redact"
)

const aboutJob = `Print a Kubernetes Job that runs kud apply for one cluster, a Secret with that
cluster's files, and a claim for the volume of its state. The pod is not root,
has no privilege, and resumes after an eviction. Flags after -- go to kud apply.`

func (c console) jobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job (-f FILE | -i INVENTORY) --image IMAGE [flags] [-- FLAGS OF APPLY]",
		Short: "Print a Kubernetes Job that installs a cluster", Long: aboutJob,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return errors.New("kud job takes no argument, other than the flags of kud apply after two hyphens")
			}
			return nil
		},
	}
	var request job.Request
	var file string
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&file, "file", "f", "", "the cluster's `file`, as from kud init")
	settings.AddInventoryFlag(flags, &request.Config)
	flags.StringVar(&request.Config.Name, "name", "", "`name` of the cluster (default: as for kud apply)")
	flags.StringVar(&request.Image, "image", "", "`image` built from kud's Dockerfile")
	flags.StringVar(&request.Secret, "secret", "kud", "`name` of your Secret with the SSH key; NAME-env holds the pod's variables")
	flags.StringVar(&request.Claim, "claim", "", "`name` of your own PersistentVolumeClaim for the state")
	flags.StringArrayVar(&request.Include, "include", nil, "a further `file` or folder for the pod")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Flags = args
		for i, path := range request.Include {
			request.Include[i] = settings.Absolute(path)
		}
		found := readForJob(cmd.Context(), settings.Absolute(file), &request.Config)
		c.checkFlagsOfApply(args, &found)
		if err := found.Err(); err != nil {
			return err
		}
		objects, more := job.Render(request)
		if err := more.Err(); err != nil {
			return err
		}
		warnOfEnvironment(request.Config.File, &more)
		for _, finding := range append(found, more...) {
			_, _ = fmt.Fprintf(c.stderr, "%s: %s\n", finding.Severity, finding)
		}
		_, err := io.WriteString(c.stdout, objects)
		return err
	}
	return cmd
}

// readForJob leaves this machine's settings out, since the pod will not have them.
func readForJob(ctx context.Context, file string, cfg *config.Config) (found finding.Findings) {
	if (file == "") == (cfg.Inventory == "") {
		found.Refuse("inventory", "no cluster is named, or two are", "Give either -f cluster.yaml or -i INVENTORY.")
		return found
	}
	if len(cfg.EarlierInventories) > 0 {
		found.Refuse("inventory", "kud job packs one inventory, and -i is given more than once",
			"Merge them into one, with its group_vars.")
		return found
	}
	cfg.Inventory, cfg.Sources = settings.Absolute(cfg.Inventory), map[string]string{}
	if cfg.Name != "" {
		cfg.Sources["name"] = config.FromFlag
	}
	if file != "" {
		if found = clusterfile.Load(file, cfg); cfg.File.Broken {
			return found
		}
		found = append(found, cfg.ValidateSkipChecks()...)
	}
	if written := cfg.Inventory; written != "" {
		var err error
		if cfg.Inventory, err = load.InventoryFile(written); err != nil {
			refusal, _ := errors.AsType[finding.Refusal](err)
			cfg.File.Place(refusal)
			return append(found, refusal...)
		}
		if top, relative := cfg.File.Relative[written]; relative {
			cfg.File.Relative[cfg.Inventory] = top
		}
	}
	// Only a file: a working folder would have Terraform run.
	if info, err := os.Stat(cfg.Terraform.Source); err == nil && info.Mode().IsRegular() {
		found = append(found, terraform.Load(ctx, cfg)...)
	}
	place := cmp.Or(cfg.File.Path, cfg.Inventory)
	if cfg.File.BaseDir != "" && cfg.Inventory == "" {
		place = filepath.Join(cfg.File.BaseDir, clusterfile.Name)
	}
	cfg.Name = cmp.Or(cfg.Name, cfg.Terraform.ClusterName, config.DefaultName(place))
	return found
}

// checkFlagsOfApply finds here what would otherwise fail in the pod.
func (c console) checkFlagsOfApply(args []string, found *finding.Findings) {
	flags := c.applyCommand().Flags()
	flags.SetOutput(io.Discard)
	if err := flags.Parse(args); err != nil {
		found.Refuse("job", "after --: "+err.Error(), "See `kud apply --help`.")
	} else if flags.NArg() > 0 {
		found.Refuse("job", fmt.Sprintf("after --: %q is no flag", flags.Arg(0)), "See `kud apply --help`.")
	}
	if slices.ContainsFunc(args, func(arg string) bool { return redact.URL(arg) != arg }) {
		found.Refuse("job", "after --: a URL has a password or a token, which all who can read the Job would see",
			"Write it as ${VAR} in cluster.yaml.")
	}
	flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "file", "inventory", "terraform", "name", "all-in-one", "kubeconfig":
			found.Refuse("job", "after --: --"+flag.Name+" names another cluster than the Job's",
				"Name the cluster before the --, or in its cluster.yaml.")
		case "skip-check":
			names, _ := flags.GetStringSlice(flag.Name)
			*found = append(*found, (&config.Config{SkipChecks: settings.Words(names)}).ValidateSkipChecks()...)
		case "extra-vars", "manifests", "addons-dir", "kata-values":
			found.Add(finding.Notice, "job", "after --: --"+flag.Name+" appears in the Job as it is written",
				"Give a file that it names with --include, and a secret as ${VAR} in cluster.yaml.")
		case "private-key", "become-password-file", "vault-password-file", "vault-id":
			if !strings.Contains(flag.Value.String(), job.SecretMount+"/") {
				found.Refuse("job", "after --: --"+flag.Name+" names a file that is not in the pod's Secret",
					"Add the file to your Secret, and give it as "+job.SecretMount+"/KEY.")
			}
		case "junit":
			if !filepath.IsAbs(flag.Value.String()) {
				found.Refuse("job", "after --: --junit names a file in a folder that the pod cannot write to",
					"Give one on its volume, such as /opt/kud/multi-cluster/junit.xml.")
			}
		case "ask-become-pass", "ask-vault-pass":
			found.Refuse("job", "after --: --"+flag.Name+" needs a terminal, and a pod has none",
				"Write the password as ${VAR} in cluster.yaml.")
		}
	})
}

func warnOfEnvironment(file config.File, found *finding.Findings) {
	var names []string
	for _, s := range config.Rows() {
		if _, carried := file.References[s.Variable]; !carried && settings.Variable(s.Variable) != "" &&
			!strings.HasPrefix(s.Key, "toolchain.") {
			names = append(names, s.Variable)
		}
	}
	if len(names) > 0 {
		found.Add(finding.Warning, "job", "the pod does not get this shell's "+strings.Join(names, ", "),
			"Put what it needs into cluster.yaml, or after --.")
	}
}
