// Package list keeps a selection in a long list that reorders, of which only a
// stretch is loaded.
//
// A list starts at its head, and goes on selecting whatever is first. Once it is
// pinned, the selection follows one item wherever that moves, and the view
// scrolls only when it has to.
package list

import (
	"iter"
	"slices"
)

// A List holds items of type T, which K identifies. The zero K identifies nothing.
type List[T any, K comparable] struct {
	key func(T) K

	items         []T
	offset, total int // where items start in the whole list, and its length
	height        int // how many are in view

	top, cursor int // positions in the whole list
	pinned      bool
	selected    K // zero unless pinned, and while the cursor is beyond the loaded items
}

// New returns an empty list.
func New[T any, K comparable](key func(T) K) List[T, K] { return List[T, K]{key: key, height: 1} }

// SetHeight says how many items are in view.
func (l *List[T, K]) SetHeight(height int) {
	l.height = max(height, 1)
	l.scroll()
}

// Height returns how many items are in view.
func (l *List[T, K]) Height() int { return l.height }

// Total returns the length of the whole list.
func (l *List[T, K]) Total() int { return l.total }

// Cursor returns the position of the selection.
func (l *List[T, K]) Cursor() int { return l.cursor }

// Row returns the position of the selection in the view.
func (l *List[T, K]) Row() int { return l.cursor - l.top }

// Items returns the loaded stretch.
func (l *List[T, K]) Items() []T { return l.items }

// Pinned reports whether the selection follows an item rather than the head.
func (l *List[T, K]) Pinned() bool { return l.pinned }

// Following returns the key of the item that the selection follows, if any.
func (l *List[T, K]) Following() K { return l.selected }

// Selected returns the selected item, or nil if there is none or it is not loaded.
func (l *List[T, K]) Selected() *T { return l.at(l.cursor) }

// Visible yields the loaded items that are in view, with their row in it.
func (l *List[T, K]) Visible() iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for row := range l.height {
			item := l.at(l.top + row)
			if item != nil && !yield(row, item) {
				return
			}
		}
	}
}

// Loaded reports whether all that is in view is loaded.
func (l *List[T, K]) Loaded() bool {
	return l.top >= l.offset && min(l.top+l.height, l.total) <= l.offset+len(l.items)
}

// Wanted returns the stretch to load: the selection with a view's height on
// either side. Where the selection has moved, it should be the height-th item.
func (l *List[T, K]) Wanted() (offset, limit int) {
	if !l.pinned {
		return 0, l.height + 1
	}
	return max(0, l.cursor-l.height), 2*l.height + 1
}

// Head goes back to selecting whatever is first.
func (l *List[T, K]) Head() {
	*l = List[T, K]{key: l.key, items: l.items, offset: l.offset, total: l.total, height: l.height}
}

// Follow pins the selection to the item with this key, from the next Load.
func (l *List[T, K]) Follow(key K) { l.pinned, l.selected = true, key }

// Move moves the selection and pins it.
func (l *List[T, K]) Move(by int) {
	l.pinned = l.total > 0
	l.place(l.cursor + max(-l.total, min(by, l.total)))
}

// Load takes a stretch of the list. If the selected item is not in it, the one
// now in its place is selected.
func (l *List[T, K]) Load(items []T, offset, total int) {
	l.items, l.offset, l.total = items, offset, total
	cursor := l.cursor
	i := l.find(items)
	if i >= 0 {
		cursor = offset + i
		if cursor < l.top || cursor >= l.top+l.height {
			l.top += cursor - l.cursor // it has left the view: bring it back on the same row
		}
	}
	l.place(cursor)
}

// Holds reports whether the item that the selection follows is among items.
func (l *List[T, K]) Holds(items []T) bool { return l.find(items) >= 0 }

func (l *List[T, K]) find(items []T) int {
	var none K
	if l.selected == none {
		return -1
	}
	return slices.IndexFunc(items, func(item T) bool { return l.key(item) == l.selected })
}

func (l *List[T, K]) place(cursor int) {
	var none K
	l.cursor, l.selected = max(0, min(cursor, l.total-1)), none
	item := l.Selected()
	if item != nil && l.pinned {
		l.selected = l.key(*item)
	}
	l.scroll()
}

func (l *List[T, K]) scroll() {
	l.top = max(0, l.cursor-l.height+1, min(l.top, l.cursor, l.total-l.height))
}

func (l *List[T, K]) at(position int) *T {
	i := position - l.offset
	if i >= 0 && i < len(l.items) {
		return &l.items[i]
	}
	return nil
}
