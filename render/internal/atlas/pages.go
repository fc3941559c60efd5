package atlas

// MaxCells is the most chunks that an atlas can hold.
const MaxCells = 16000

// PageEnds holds, for each page, the number of cells in it and all before it.
// A page is one texture of materials, so growing the atlas copies none of them.
// There are as many pages as GL 4.1 promises texture units to spare.
var PageEnds = [...]int{256, 384, 512, 704, 960, 1344, 1920, 2752, 4032, 5952, 8768, 12288, MaxCells}

// PageStart returns the number of cells before a page.
func PageStart(page int) int {
	if page == 0 {
		return 0
	}
	return PageEnds[page-1]
}

// PageOf returns the page of a chunk's cell, and the cell's index in that page.
func PageOf(c Cell) (page, index int) {
	n := int(c - FirstCell)
	for n >= PageEnds[page] {
		page++
	}
	return page, n - PageStart(page)
}
