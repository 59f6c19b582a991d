package main

import (
	"context"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/clients/home"
	"github.com/hwcache/hwcache/internal/clients/shell"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/usage"
)

// completionTimeout is how long Tab waits for a server.
const completionTimeout = 2 * time.Second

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
				return usage.Errorf("the shells are bash, zsh and fish, not %q", args[0])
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
		} else if kind := flag.Annotations[completionNote]; kind != nil {
			placeholder = kind[0]
		}
		_ = command.RegisterFlagCompletionFunc(flag.Name, // which refuses only a flag that is missing, or done already
			func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return complete(command, placeholder, nil, typed)
			})
	})
}

// completionNote is the annotation that gives a flag another placeholder for completion than its help shows.
const completionNote = "completes"

func completesAs(flags *pflag.FlagSet, flagName, placeholder string) {
	_ = flags.SetAnnotation(flagName, completionNote, []string{placeholder})
}

// plainName is a name that no shell reads anything into. Devices choose their own.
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

// names lists the things of a kind. A kind in lower case is a word that stands for itself.
func names(command *cobra.Command, kind string, args []string) (all []string) {
	switch kind {
	case "COMMAND":
		subject, _, _ := command.Root().Find(args)
		for _, member := range subject.Commands() {
			all = append(all, member.Name())
		}
		return slices.DeleteFunc(all, func(name string) bool { return name == cobra.ShellCompRequestCmd })
	case "INTERFACE":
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

// namesInServer gives none if anything fails, since Tab has nowhere to say why.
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
	h, err := home.Open(ctx, client, io.Discard, io.Discard)
	if err != nil {
		return nil
	}
	if kind == "DEVICE" { // for which a person may stand
		all = h.Devices()
	}
	return append(all, h.People()...)
}
