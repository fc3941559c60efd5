// Package layout has no code. Its tests hold the rules on which package may import which.
package layout
