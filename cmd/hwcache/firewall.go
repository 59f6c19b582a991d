package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/clients/enforcer"
)

func newFirewallCommand() *cobra.Command {
	return commandGroup(&cobra.Command{Use: "firewall", Short: "Show or remove the household's blocks and throttles"},
		asHomeClient(&cobra.Command{
			Use:   "show [flags]",
			Short: "Show who is blocked or throttled, or would be with --enforce",
			Args:  cobra.NoArgs,
		}, showFirewall),
		&cobra.Command{
			Use:   "remove",
			Short: "Delete hwcache's nftables table, which lifts every block",
			Long: `Blocks outlast the server, so that restarting it frees nobody. Remove deletes the
table "inet hwcache" on this machine, and touches no other. It needs no server, and
a server that still runs with --enforce puts the table back.`,
			Args: cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				if err := enforcer.Remove(); err != nil {
					return err
				}
				fmt.Fprintln(command.ErrOrStderr(), "The table is gone. A server that runs with --enforce will put it back.")
				return nil
			},
		})
}

func showFirewall(ctx context.Context, h *home, _ []string) error {
	rows, err := h.query(ctx, "select who, action, rate, reason, tstamp from Restrictions order by who")
	if err != nil {
		return err
	}
	var lines [][]string
	for row := range rows.Len() {
		who, action := rows.Text(row, 0), rows.Text(row, 1)
		if action == "throttle" {
			action += " to " + formatRate(rows.Int(row, 2))
		}
		var macs []string
		for _, d := range h.members(who) {
			if who == d.mac || strings.HasPrefix(who, personPrefix) {
				macs = append(macs, d.mac)
			}
		}
		lines = append(lines, []string{h.label(who), action, rows.Text(row, 3), h.formatTime(rows.Tstamp(row, 4)), strings.Join(macs, " ")})
	}
	if err := h.printTexts("who,action,reason,since,macs", lines, "Nobody is blocked or throttled."); err != nil {
		return err
	}
	return h.noteEnforcement(ctx)
}

// noteEnforcement says so if the firewall is not doing what the tables ask.
func (h *home) noteEnforcement(ctx context.Context) error {
	rows, err := h.query(ctx, "select mode, detail from Enforcer")
	switch {
	case err != nil:
		return err
	case rows.Len() == 0 || rows.Text(0, 0) == "dry-run":
		h.note("Nothing is blocked or throttled until the server runs with --enforce.")
	case rows.Text(0, 1) != "":
		printWarnings(h.stderr, rows.Text(0, 1))
	}
	return nil
}
