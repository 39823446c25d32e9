package bench

import (
	"fmt"
	"slices"
	"strings"
)

// Result holds the cost of each run of each of a scenario's sides.
type Result struct {
	Scenario Scenario
	Costs    [][]Cost
}

// Markdown is a table of results. Times are medians, and memory is the highest of any run.
func Markdown(results []Result) string {
	var table strings.Builder
	table.WriteString("| Scenario | Side | Seconds | Range | Times eim's | Client CPU | Server CPU | Peak MB |\n")
	table.WriteString("|---|---|--:|--:|--:|--:|--:|--:|\n")
	wall := func(c Cost) float64 { return c.Wall.Seconds() }
	for _, r := range results {
		ours := median(sorted(r.Costs[0], wall))
		for i, costs := range r.Costs {
			walls := sorted(costs, wall)
			fmt.Fprintf(&table, "| %s | %s | %.3g | %.3g–%.3g | %.2f | %s | %s | %s |\n",
				r.Scenario.Name, r.Scenario.Sides[i].Name, median(walls), slices.Min(walls), slices.Max(walls), median(walls)/ours,
				known("%.2f", median(sorted(costs, func(c Cost) float64 { return c.ClientCPU.Seconds() }))),
				known("%.2f", median(sorted(costs, func(c Cost) float64 { return c.ServerCPU.Seconds() }))),
				known("%.0f", slices.Max(sorted(costs, func(c Cost) float64 { return float64(c.Peak) / (1 << 20) }))))
		}
	}
	return table.String()
}

func sorted(costs []Cost, figure func(Cost) float64) []float64 {
	figures := make([]float64, len(costs))
	for i, c := range costs {
		figures[i] = figure(c)
	}
	slices.Sort(figures)
	return figures
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

// known leaves a figure that was not measured blank.
func known(format string, figure float64) string {
	if figure == 0 {
		return ""
	}
	return fmt.Sprintf(format, figure)
}
