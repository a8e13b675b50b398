package screen

// A Column says how much of a table's width it wants.
type Column struct {
	Title string
	Width int  // the least that it takes
	Grow  int  // its share of the width that is left over
	Max   int  // where it stops growing; 0 is nowhere
	From  int  // it is dropped from a table narrower than this
	Right bool // the title is aligned right
}

// roomy is the width from which columns stand two spaces apart.
const roomy = 88

// Columns cuts a into one area for each column, with a gap between them. The
// area of a dropped column is empty, so that printing to it does nothing.
func (a Area) Columns(columns []Column) []Area {
	gap := 1
	if a.Width() >= roomy {
		gap = 2
	}
	spare, shares := a.Width()+gap, 0
	for _, column := range columns {
		if a.Width() >= column.From {
			spare -= column.Width + gap
			shares += column.Grow
		}
	}
	areas, x := make([]Area, len(columns)), 0
	for i, column := range columns {
		if a.Width() < column.From {
			areas[i] = a.Sub(0, 0, 0, 0)
			continue
		}
		width := column.Width
		if column.Grow > 0 && spare > 0 {
			width += spare * column.Grow / shares
			if column.Max > 0 {
				width = min(width, column.Max)
			}
			spare, shares = spare-(width-column.Width), shares-column.Grow
		}
		areas[i] = a.Sub(x, 0, width, a.Height())
		x += width + gap
	}
	return areas
}

// Table is [Area.Columns] under a row of titles.
func (a Area) Table(columns []Column) []Area {
	areas := a.Columns(columns)
	for i, area := range areas {
		if title := Dim.Text(columns[i].Title); columns[i].Right {
			area.Right(0, title)
		} else {
			area.Print(0, 0, title)
		}
		areas[i] = area.Below(1)
	}
	return areas
}
