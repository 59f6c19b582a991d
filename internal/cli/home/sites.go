package home

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// Sites prints where traffic went, the heaviest site first.
func (h *Home) Sites(ctx context.Context, format output.Format, q model.SitesQuery) error {
	if err := h.model.Settle(ctx); err != nil {
		return err
	}
	sites, err := h.model.Sites(ctx, q)
	if err != nil {
		return err
	}
	if sites.FromDate != "" {
		hint := " To keep daily totals across restarts, run 'hwcache household settings --keep-sites'."
		if sites.Kept {
			hint = ""
		}
		h.note("The records begin at %s (%s).%s", sites.FromDate, sites.Zone, hint)
	}
	hosts := func(s model.Site, most int) string {
		var names []string
		for _, host := range s.Hosts[:min(most, len(s.Hosts))] {
			names = append(names, host.Host)
		}
		return strings.Join(names, " ")
	}
	if format != output.Table {
		return export(h, format, "site,name,down,up,hosts", sites.Sites, func(s model.Site) []tuple.Value {
			text := tuple.StringValue
			return []tuple.Value{text(s.Site), text(s.Label), tuple.IntValue(s.Down), tuple.IntValue(s.Up), text(hosts(s, len(s.Hosts)))}
		})
	}
	return printTable(h, "site,down,up,total,mostly", sites.Sites, func(s model.Site) []string {
		return append(append([]string{s.Label}, sizes(s.Volume)...), hosts(s, 1))
	}, "No traffic is recorded for that time.")
}
