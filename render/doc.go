// Package render draws streamed voxel chunks with OpenGL 4.1 or WebGL2, by marching a ray for each pixel.
//
// A [Renderer] is the sink of a streamer of *voxel.Chunk on the zero grid (32³ chunks):
//
//   - Start: make a 4.1 core context current, call [New], and ask [Renderer.CheckRadius].
//   - Start in a browser: call NewOnCanvas, which js/wasm has in place of New.
//   - Each frame: tick the streamer, then [Renderer.Draw]. Call [Renderer.Resize] when the framebuffer changes.
//   - See to a far horizon: give [Renderer.Levels] to a pyramid, and call [Renderer.DrawLevels].
//   - Change shadows, fog or the render scale: [Renderer.SetOptions].
//   - Day and night: [Renderer.SetLight] with [Daylight].
//   - Water, glass and lamps: [Config.Material].
//   - Draw players and animals as boxes: [Renderer.SetBoxes].
//   - Draw other meshes among the voxels: [Options.Depth], [Renderer.Atmosphere] and [AtmosphereGLSL].
//   - Split the screen: [Renderer.SetViewport].
//   - Take a screenshot: [Renderer.Image].
//   - Report memory use: [Renderer.Cells].
//
// A Renderer belongs to the goroutine that is locked to its context's thread,
// so its streamer must tick there too. Outside a browser the package needs cgo.
package render
