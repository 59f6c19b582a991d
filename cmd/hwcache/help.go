package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

const (
	// sectionAnnotation is the annotation that puts a flag under a heading of the help.
	sectionAnnotation = "section"
	helpColumns       = 120
)

func newHelpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]...",
		Short:   "Show a command's help",
		Example: "  hwcache help allowance set",
		RunE: func(command *cobra.Command, words []string) error {
			subject, rest, _ := command.Root().Find(words) // rest holds the words that name no command
			if len(rest) > 0 {
				return needsCommand(subject, rest)
			}
			return subject.Help()
		},
	}
}

// printUsage prints what comes after a command's description in its help.
func printUsage(command *cobra.Command) error {
	var text strings.Builder
	section := func(title, lines string) { fmt.Fprintf(&text, "\n%s:\n%s\n", title, strings.TrimRight(lines, "\n")) }
	line := slices.Concat([]string{command.CommandPath(), "[flags]"}, placeholders(command))
	if command.HasSubCommands() {
		line[1] = "COMMAND"
	}
	section("Usage", "  "+strings.Join(line, " "))
	section("Examples", command.Example)

	titles := []string{"Commands"}
	for _, group := range command.Groups() {
		titles = append(titles, group.ID)
	}
	for _, title := range titles {
		var lines strings.Builder
		for _, member := range command.Commands() {
			if !member.Hidden && cmp.Or(member.GroupID, titles[0]) == title {
				fmt.Fprintf(&lines, "  %-11s %s\n", member.Name(), member.Short)
			}
		}
		if lines.Len() > 0 {
			section(title, lines.String())
		}
	}

	titles, sets := []string{"Flags"}, map[string]*pflag.FlagSet{}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		title := cmp.Or(strings.Join(flag.Annotations[sectionAnnotation], ""), titles[0])
		if sets[title] == nil {
			sets[title] = &pflag.FlagSet{SortFlags: false}
		}
		sets[title].AddFlag(flag)
		if !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	})
	for _, title := range titles {
		section(title, sets[title].FlagUsagesWrapped(helpColumns))
	}
	_, err := io.WriteString(command.OutOrStderr(), text.String()[1:])
	return err
}

// flagSection adds flags under a heading of the help, and returns them.
func flagSection(command *cobra.Command, title string, add func(*pflag.FlagSet)) *pflag.FlagSet {
	flags := &pflag.FlagSet{SortFlags: false}
	add(flags)
	flags.VisitAll(func(flag *pflag.Flag) { _ = flags.SetAnnotation(flag.Name, sectionAnnotation, []string{title}) })
	command.Flags().AddFlagSet(flags)
	return flags
}

// placeholders are the words after a command's name in its Use, such as TABLE and [FILE]...
func placeholders(command *cobra.Command) []string { return strings.Fields(command.Use)[1:] }

// needsCommand returns the usage error for a command group that was given no subcommand, or an unknown one.
func needsCommand(group *cobra.Command, args []string) error {
	var names []string
	for _, member := range group.Commands() {
		names = append(names, member.Name())
	}
	if len(args) > 0 {
		return diag.Usagef("there is no command %q%s", args[0], diag.Suggest(args[0], names))
	}
	group.SetOut(group.ErrOrStderr())
	_ = group.Help() // Help reports its own failure
	fmt.Fprintln(group.ErrOrStderr())
	return diag.Usagef("a command is needed")
}

// explainArguments makes the error for a wrong number of arguments say which are expected.
func explainArguments(command *cobra.Command) {
	check := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if check == nil || check(command, args) == nil {
			return nil
		}
		wanted := cmp.Or(strings.Join(placeholders(command), " "), "no arguments")
		return fmt.Errorf("%s takes %s, and got %s", command.Name(), wanted, diag.Count(len(args), "argument"))
	}
}

func explainFlagError(command *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		return fmt.Errorf("%w%s", err, diag.Suggest("--"+unknown.GetSpecifiedName(), names))
	}
	return settings.Explain(err)
}
