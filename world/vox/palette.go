package vox

import "image/color"

// defaultPalette is what a file without an RGBA chunk uses: the web-safe cube
// less black, then ramps of red, green, blue and grey in the levels that the cube skips.
func defaultPalette() (p [256]color.RGBA) {
	const cube = 6*6*6 - 1
	level := func(n int) uint8 { return uint8(255 - n%6*0x33) }
	for i := range cube {
		p[1+i] = color.RGBA{level(i / 36), level(i / 6), level(i), 255}
	}
	ramps := p[1+cube:]
	for i, v := range [10]uint8{0xee, 0xdd, 0xbb, 0xaa, 0x88, 0x77, 0x55, 0x44, 0x22, 0x11} {
		ramps[i] = color.RGBA{v, 0, 0, 255}
		ramps[10+i] = color.RGBA{0, v, 0, 255}
		ramps[20+i] = color.RGBA{0, 0, v, 255}
		ramps[30+i] = color.RGBA{v, v, v, 255}
	}
	return p
}
