package main

import (
	"context"
	"strconv"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/cmd/internal/report"
)

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "info", Short: "Show the processor, caches and instruction set in use", Args: cobra.NoArgs,
		Example: "  gridsched info --json",
		RunE: a.action(func(context.Context, []string) error {
			info := a.tuning.Info()
			size := func(bytes int) string {
				if bytes == 0 {
					return "unknown"
				}
				return units.BytesSize(float64(bytes))
			}
			return a.print(&answer{json: asJSON(info), tables: alone(func() report.Table {
				return report.Table{Rows: [][]string{
					{"processor", info.Brand}, {"instructions", info.SIMD}, {"usable cores", strconv.Itoa(info.Cores)},
					{"L1 data cache", size(info.L1)}, {"L2 cache", size(info.L2)}, {"L3 cache", size(info.L3)},
				}}
			})})
		}),
	}
}
