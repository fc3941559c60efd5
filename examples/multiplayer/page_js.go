package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/internal/webhost"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

func main() { webhost.Run(play) }

// play shows a client until its page is closed. The page's script is in web/pages/multiplayer.
func play(page *webhost.Page) error {
	server, start, err := parseAddress(page.Address())
	if err != nil {
		return err
	}
	renderer, err := render.NewOnCanvas(page.Canvas(), render.Config{Material: game.Material})
	if err != nil {
		return err
	}
	page.Progress("Joining "+server, 0)
	c, err := game.Join(context.Background(), server, start, renderer.Levels(), openCache(page))
	if err != nil {
		return err
	}
	page.Progress("", 0)
	c.Say = page.Say
	c.Updated = func(update []byte) {
		_ = page.Send("update", update) // bytes and finite numbers can always be sent
		_ = page.Send("eye", game.Array(c.Eye.Pos))
	}
	for f := range page.Frames() {
		c.Turn(f.Yaw, f.Pitch)
		tick, err := c.Step(f.Elapsed, game.Input{
			Forward: f.Forward, Right: f.Right, Up: f.Up, Run: f.Fast, Telescope: f.Holds("KeyZ"),
			Dig: f.Holds(webhost.LeftButton), Build: f.Holds(webhost.RightButton),
		})
		if err != nil {
			return err
		}
		page.Alert(strings.Join(c.Alerts(), "\n"))
		if err := page.Paint(true, func() error { return draw(renderer, c, tick) }); err != nil {
			return err
		}
	}
	return nil
}

// parseAddress takes the server, and the place to start at, from a URL such as http://host:port/?x=600&z=-20.
func parseAddress(address string) (server string, start streaming.Vec3, err error) {
	u, err := url.Parse(address)
	if err != nil {
		return "", start, err
	}
	x, errX := strconv.ParseInt(cmp.Or(u.Query().Get("x"), "0"), 10, 32)
	z, errZ := strconv.ParseInt(cmp.Or(u.Query().Get("z"), "8"), 10, 32)
	if err := errors.Join(errX, errZ); err != nil {
		return "", start, fmt.Errorf("x and z in the page's address must be whole numbers: %w", err)
	}
	return strings.Replace(u.Scheme, "http", "ws", 1) + "://" + u.Host + u.EscapedPath(), game.Above(x, z), nil
}

// openCache returns nil if it must, as in a second tab. A cache only saves downloads.
func openCache(page *webhost.Page) streaming.Store {
	db, err := store.OpenIndexedDB(context.Background(), "multiplayer cache", streaming.Grid{}, "cache")
	if err != nil {
		_ = page.Send("noCache", err.Error())
		return nil
	}
	return db
}
