// Package webhost is the Go side of a game in a web page. The page's side, web/pages/host,
// starts the module in a worker, and hands it a canvas, the player's input and a clock.
//
//	webhost.Run(func(page *webhost.Page) error {
//		renderer, err := render.NewOnCanvas(page.Canvas(), config)
//		…
//		for frame := range page.Frames() {
//			changed := step(frame)
//			err := page.Paint(changed, func() error { return renderer.DrawLevels(cam, tick) })
//			…
//		}
//	})
//
// The game runs on the main goroutine and not in a callback, so it may wait for the network or a store.
package webhost
