package atlas

import "slices"

// MaxCells is the most chunks that an atlas can hold.
const MaxCells = 16000

// MaxPages is the most pages that an atlas can have: as many as GL 4.1 promises texture units to spare.
const MaxPages = len(sizes)

// maxPageCells keeps a page within the size of texture that GL 4.1 promises.
const maxPageCells = 63 * 64

// sizes has the numbers of cells to which an atlas can grow.
var sizes = [...]int{256, 384, 512, 704, 960, 1344, 1920, 2752, 4032, 5952, 8768, 12288, MaxCells}

// Pages holds, for each page, the number of cells in it and all before it.
// A page is one texture of materials, so growing the atlas copies none of them.
type Pages []int

// Cells returns the number of cells in all the pages.
func (p Pages) Cells() int {
	if len(p) == 0 {
		return 0
	}
	return p[len(p)-1]
}

// Next returns the end of the next page on the way to an atlas's [Atlas.Total].
// It is as large as it can be, since the shader tries the pages one by one.
func (p Pages) Next(total int) int {
	end := 0
	for _, size := range sizes {
		if size = min(size, total); size-p.Cells() <= maxPageCells {
			end = size
		}
	}
	return end
}

// Find returns the page of a chunk's cell, and the cell's index in that page.
func (p Pages) Find(c Cell) (page, index int) {
	n := int(c - FirstCell)
	page, _ = slices.BinarySearch(p, n+1)
	return page, n - p[:page].Cells()
}
