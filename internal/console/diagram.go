package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The measures of a diagram, in pixels.
const (
	boxWidth, boxHeight = 148, 32
	gapAcross, gapDown  = 14, 46
	boxesAcross         = 7
	longestLabel        = 18
)

// diagram has each table below those that it refers to, so its arrows point up.
type diagram struct {
	width, height int
	boxes         []*box
}

type diagramTable struct {
	name, label string
	refersTo    []string
	// minor marks a second way to the records of another table. The overview leaves it out.
	minor bool
}

type box struct {
	diagramTable
	x, y    int
	current bool
	arrows  []arrow
}

type arrow struct {
	to *box
	// implied marks a reference that a chain of others also makes. It is drawn only on demand.
	implied bool
}

func (b *box) caption() string {
	if name := []rune(b.label); len(name) > longestLabel {
		return string(name[:longestLabel-1]) + "…"
	}
	return b.label
}

// path runs between the sides that face each other. Only a cycle makes one run down.
func (b *box) path(to *box) string {
	x1, y1, x2, y2, bend := b.x+boxWidth/2, b.y, to.x+boxWidth/2, to.y+boxHeight, -gapDown*2/3
	if to.y > b.y {
		y1, y2, bend = b.y+boxHeight, to.y, -bend
	}
	// Arrows from either side end apart.
	x2 += max(-boxWidth/3, min(boxWidth/3, (x1-x2)/8))
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1, y1+bend, x2, y2-bend, x2, y2)
}

// overview takes tables in load order.
func overview(tables []diagramTable) diagram {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t diagramTable) bool { return t.minor })
	boxes, depths, above := map[string]*box{}, map[string]int{}, map[string]map[string]bool{}
	var layers [][]*box
	for _, t := range tables {
		above[t.name] = map[string]bool{}
		for _, name := range t.refersTo {
			if boxes[name] != nil {
				depths[t.name], above[t.name][name] = max(depths[t.name], depths[name]+1), true
				maps.Copy(above[t.name], above[name])
			}
		}
		if boxes[t.name] = (&box{diagramTable: t}); depths[t.name] == len(layers) {
			layers = append(layers, nil)
		}
		layers[depths[t.name]] = append(layers[depths[t.name]], boxes[t.name])
	}
	for _, t := range tables {
		for _, name := range t.refersTo {
			implied := !above[t.name][name] || slices.ContainsFunc(t.refersTo, func(other string) bool { return above[t.name][other] && above[other][name] })
			boxes[t.name].arrows = append(boxes[t.name].arrows, arrow{boxes[name], implied})
		}
	}
	return arrange(layers)
}

// neighbourhood is one table between those that it refers to and those that refer to it.
func neighbourhood(tables []diagramTable, name string) diagram {
	of := tables[slices.IndexFunc(tables, func(t diagramTable) bool { return t.name == name })]
	centre := &box{diagramTable: of, current: true}
	var parents, children []*box
	for _, t := range tables {
		b, parent, child := &box{diagramTable: t}, slices.Contains(of.refersTo, t.name), slices.Contains(t.refersTo, of.name)
		if child {
			b.arrows = []arrow{{to: centre}}
		}
		if parent {
			parents, centre.arrows = append(parents, b), append(centre.arrows, arrow{to: b})
		} else if child {
			children = append(children, b)
		}
	}
	return arrange([][]*box{parents, {centre}, children})
}

// arrange centres each layer, wraps a long one, and orders it by where its arrows lead.
func arrange(layers [][]*box) (d diagram) {
	const stride = boxWidth + gapAcross
	for _, layer := range layers {
		d.width = max(d.width, min(len(layer), boxesAcross)*stride)
	}
	d.height = gapAcross
	for _, layer := range layers {
		slices.SortStableFunc(layer, func(a, b *box) int { return cmp.Compare(a.pull(), b.pull()) })
		// Rows take turns to be a box shorter, so that arrows from below pass through the gaps.
		for turn := 0; len(layer) > 0; turn = 1 - turn {
			row := layer[:min(len(layer), boxesAcross-turn)]
			left := (d.width - len(row)*stride + gapAcross) / 2
			if layer = layer[len(row):]; turn == 1 && len(row)%2 == boxesAcross%2 {
				left += stride / 2
			}
			for i, b := range row {
				b.x, b.y = left+i*stride, d.height
			}
			d.boxes, d.height = append(d.boxes, row...), d.height+boxHeight+gapDown
		}
	}
	d.height += gapAcross - gapDown
	return d
}

// pull is the mean place of the boxes that a box's plain arrows lead to.
func (b *box) pull() int {
	sum, n := 0, 0
	for _, a := range b.arrows {
		if !a.implied {
			sum, n = sum+a.to.x, n+1
		}
	}
	return sum / max(n, 1)
}
