package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/docker/go-units"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
)

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "info", Short: "Show the processor, caches and instruction set in use", Args: cobra.NoArgs,
		Example: "  gridsched info --json",
		RunE: a.action(func(context.Context, []string) error {
			info := a.tuning.Info()
			if a.json {
				return json.NewEncoder(os.Stdout).Encode(info)
			}
			size := func(bytes int) string {
				if bytes == 0 {
					return "unknown"
				}
				return units.BytesSize(float64(bytes))
			}
			t := newTable()
			t.AppendRows([]table.Row{
				{"processor", info.Brand}, {"instructions", info.SIMD}, {"usable cores", info.Cores},
				{"L1 data cache", size(info.L1)}, {"L2 cache", size(info.L2)}, {"L3 cache", size(info.L3)},
			})
			_, err := fmt.Println(t.Render())
			return err
		}),
	}
}
