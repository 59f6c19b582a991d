package main

import (
	"context"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/cli/shell"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// completionTimeout is how long Tab waits for a server.
const completionTimeout = 5 * time.Second

func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Long: `The script completes commands, flags and their values, files of the right kind, and
the tables, automata, devices and people of a running server. For bash it needs the
package bash-completion, and zsh needs the folder to be in its fpath.`,
		Example: `  hwcache completion bash > ~/.local/share/bash-completion/completions/hwcache
  hwcache completion zsh > ~/.zfunc/_hwcache
  hwcache completion fish > ~/.config/fish/completions/hwcache.fish`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			switch root, out := command.Root(), command.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			default:
				return diag.Usagef("the shells are bash, zsh and fish, not %q", args[0])
			}
		},
	}
}

// addCompletions completes each argument and flag by the placeholder that the help shows for it.
func addCompletions(command *cobra.Command) {
	command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		var placeholder string
		switch all := placeholders(command); {
		case len(args) < len(all):
			placeholder = all[len(args)]
		case strings.HasSuffix(command.Use, "..."):
			placeholder = all[len(all)-1]
		}
		return complete(command, strings.Trim(placeholder, "[]."), args, typed)
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if words := flag.Value.Type(); strings.Contains(words, "|") {
			placeholder = words
		} else if kind := flag.Annotations[completionAnnotation]; kind != nil {
			placeholder = kind[0]
		}
		_ = command.RegisterFlagCompletionFunc(flag.Name, // this fails only for a flag that is missing or already registered
			func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return complete(command, placeholder, nil, typed)
			})
	})
}

// completionAnnotation overrides the placeholder by which a flag is completed.
const completionAnnotation = "completes"

func completesAs(flags *pflag.FlagSet, flagName, placeholder string) {
	_ = flags.SetAnnotation(flagName, completionAnnotation, []string{placeholder})
}

// plainName matches names that are safe to offer to any shell. Devices choose
// their own names, so they cannot be trusted.
const plainName = `^[\pL\pN_][\pL\pN _.:@+-]*$`

func complete(command *cobra.Command, placeholder string, args []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
	switch placeholder {
	case "FILE", "STEP", "CAPTURE", "SERVER":
		return nil, cobra.ShellCompDirectiveDefault
	case "FOLDER":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "SCRIPT":
		return []string{"cql", "sql", "rc", "gapl"}, cobra.ShellCompDirectiveFilterFileExt
	case "FILE.gapl", "FILE.toml":
		return []string{strings.TrimPrefix(placeholder, "FILE.")}, cobra.ShellCompDirectiveFilterFileExt
	}
	plain := regexp.MustCompile(plainName)
	for kind := range strings.SplitSeq(placeholder, "|") {
		for _, name := range names(command, kind, args) {
			if strings.HasPrefix(name, typed) && plain.MatchString(name) && !slices.Contains(args, name) {
				choices = append(choices, name)
			}
		}
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}

// names lists the completions for a placeholder. A lower-case placeholder is a literal word.
func names(command *cobra.Command, kind string, args []string) (all []string) {
	switch kind {
	case "COMMAND":
		subject, _, _ := command.Root().Find(args)
		for _, member := range subject.Commands() {
			all = append(all, member.Name())
		}
		return slices.DeleteFunc(all, func(name string) bool { return name == cobra.ShellCompRequestCmd })
	case "INTERFACE":
		all = []string{links.Auto}
		interfaces, _ := net.Interfaces()
		for _, i := range interfaces {
			all = append(all, i.Name)
		}
		return all
	case "MEASUREMENT":
		return measurementNames()
	case "PROGRAM":
		return household.Files()
	case "WHO":
		return append(namesInServer(command, "DEVICE"), "household", "default")
	case "TABLE", "AUTOMATON", "DEVICE", "PERSON":
		return namesInServer(command, kind)
	case strings.ToLower(kind):
		return []string{kind}
	default:
		return nil
	}
}

// namesInServer returns nothing if a request fails, since completion has nowhere to show an error.
func namesInServer(command *cobra.Command, kind string) (all []string) {
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	client, err := targetOf(command).Dial(ctx)
	if err != nil {
		return nil
	}
	defer client.Close()
	switch kind {
	case "TABLE":
		return shell.Tables(ctx, client)
	case "AUTOMATON":
		status, _ := client.Status(ctx)
		for _, automaton := range status.Automata {
			all = append(all, automaton.Name)
		}
		return all
	}
	view, err := model.Remote(client).Read(ctx)
	if err != nil {
		return nil
	}
	if kind == "DEVICE" { // a person is accepted wherever a device is
		all = view.DeviceNames()
	}
	return append(all, view.People...)
}
