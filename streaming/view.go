package streaming

// View is where a loader looks. The zero View looks nowhere, so its chunks load closest first.
type View struct {
	// Forward is the direction of view, of any length.
	Forward Vec3
	// Up is the direction of the top of the screen. Zero means +Y.
	Up Vec3
	// FOV is the vertical field of view in degrees, below 180. Zero means no frustum.
	FOV float64
	// Aspect is the screen's width divided by its height. Zero means 1.
	Aspect float64
}
