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

// Header starts the Markdown table of results.
const Header = "| Scenario | Side | Seconds | Range | Ratio | Client CPU | Server CPU | Peak MB |\n|---|---|--:|--:|--:|--:|--:|--:|\n"

// Markdown gives a row for each side. Times are medians, the ratio is a side's time over the first
// side's, and memory is the highest of any run.
func (r Result) Markdown() string {
	var rows strings.Builder
	wall := func(c Cost) float64 { return c.Wall.Seconds() }
	name, first := r.Scenario.Name, median(sorted(r.Costs[0], wall))
	for i, costs := range r.Costs {
		walls, ratio := sorted(costs, wall), ""
		if i > 0 {
			name, ratio = "", fmt.Sprintf("%.2f", median(walls)/first)
		}
		fmt.Fprintf(&rows, "| %s | %s | %.3g | %.3g–%.3g | %s | %s | %s | %s |\n",
			name, r.Scenario.Sides[i].Name, median(walls), slices.Min(walls), slices.Max(walls), ratio,
			known("%.2f", median(sorted(costs, func(c Cost) float64 { return c.ClientCPU.Seconds() }))),
			known("%.2f", median(sorted(costs, func(c Cost) float64 { return c.ServerCPU.Seconds() }))),
			known("%.0f", slices.Max(sorted(costs, func(c Cost) float64 { return float64(c.Peak) / (1 << 20) }))))
	}
	return rows.String()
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
