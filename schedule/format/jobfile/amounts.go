package jobfile

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// The names of the resources, in both tables.
const (
	cpuNames      = "cpus cpu ncpus num_cpu num_cpus cpu_num cpu_count cores num_cores procs processors num_procs nprocs"
	gpuNames      = "gpus gpu ngpus num_gpu num_gpus gpu_num gpu_count"
	memoryNames   = "memory_mb memory mem mem_mb memory_mib ram_mb"
	gigabyteNames = "memory_gb mem_gb memory_gib ram_gb"
)

// count reads a whole number. An empty cell is 0, and so is SWF's -1 for unknown.
func count(row *table.Row, column string) int32 {
	return amount(row, column, float64(row.IntOr(column, 0)))
}

func amount(row *table.Row, column string, value float64) int32 {
	if value < 0 && value != -1 || value > batch.MaxAmount {
		row.Fail(fmt.Errorf("%s is %.40q; give from 0 to %d", column, row.Optional(column), batch.MaxAmount))
		return 0
	}
	return int32(math.Ceil(max(value, 0)))
}

var withUnit = regexp.MustCompile(`(?i)^([\d.,]+) ?([kmgt])(?:i?b)?$`)

// megabytes reads the memory, in the unit of its column unless the value has one.
func megabytes(row *table.Row) int32 {
	column, unit := "memory_mb", "m"
	if !row.Has(column) {
		column, unit = "memory_gb", "g"
	}
	text := row.Optional(column)
	if text == "" || text == "-1" {
		return 0
	}
	if text[len(text)-1] > '9' {
		match := withUnit.FindStringSubmatch(text)
		if match != nil {
			text, unit = match[1], strings.ToLower(match[2])
		}
	}
	return amount(row, column, math.Ldexp(row.Number(column, text), 10*(strings.Index("kmgt", unit)-1)))
}

func optionalText(row *table.Row, column string) string {
	if !row.Has(column) {
		return ""
	}
	return row.Text(column)
}
