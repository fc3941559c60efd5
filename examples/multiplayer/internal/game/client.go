package game

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	fieldOfView = 70 // in degrees
	runFactor   = 2.5
	editPause   = time.Second / 4 // between the edits of a button that is held
	maxStep     = time.Second / 4 // a slower frame slows the game
)

// Input is the keys and buttons that are held.
type Input struct {
	Forward, Right, Up float64
	Run, Dig, Build    bool
	Telescope          bool
}

// Client is one player's end of the game. It belongs to one goroutine.
type Client struct {
	Eye       camera.Camera
	World     *lod.Pyramid[*voxel.Chunk]
	Creatures Creatures
	Figures   []Figure     // the other creatures, as they are to be drawn now
	Say       func(string) // hears the server's notices
	Updated   func([]byte) // hears each update of the Creatures

	*connection
	id     uint64
	loader streaming.LoaderID
	walker voxel.Walker
	pause  time.Duration // until the next edit
}

// Join connects to host:port or to a ws:// URL, and waits for the greeting. The sink and the cache may be nil.
func Join(ctx context.Context, address string, eye streaming.Vec3, sink lod.Sink[*voxel.Chunk], cache streaming.Store) (*Client, error) {
	conn, w, err := open(ctx, address, eye, cache)
	if err != nil {
		return nil, fmt.Errorf("cannot join %s: %w", address, err)
	}
	c := &Client{Eye: camera.Camera{Pos: eye}, Say: func(string) {}, Updated: func([]byte) {}, connection: conn}
	c.World, err = lod.New(lod.Config[*voxel.Chunk]{Grid: w.Grid, Levels: w.Levels, Source: c.mirror, Sink: sink, Budget: 32, Cost: voxel.Cost})
	if err == nil {
		c.loader, err = c.World.Add(Loader(eye))
	}
	if err != nil {
		return nil, errors.Join(err, conn.close())
	}
	return c, nil
}

// Turn looks round by some degrees, and by less through the telescope.
func (c *Client) Turn(yaw, pitch float64) {
	c.Eye.Turn(yaw*c.Eye.FOV/fieldOfView, pitch*c.Eye.FOV/fieldOfView)
}

// Close leaves the game.
func (c *Client) Close() error { return errors.Join(c.World.Close(), c.close()) }

// Step plays one frame. While the client is offline, the player can only look around.
func (c *Client) Step(dt time.Duration, in Input) (lod.Result, error) {
	for message := range c.mirror.Messages() {
		if err := c.hear(message); err != nil {
			return lod.Result{}, fmt.Errorf("the server has another game, or another version: %w", err)
		}
	}
	switch err := c.Offline(); {
	case errors.Is(err, mirror.ErrIncompatible):
		return lod.Result{}, err
	case err == nil:
		c.walk(min(dt, maxStep), in)
		c.Ask(Wish{Eye: c.Eye.Pos, Edit: c.aim(dt, in)})
	}
	c.Eye.FOV = fieldOfView
	if in.Telescope {
		c.Eye.FOV = fieldOfView / 7
	}
	c.Figures = c.follow(dt)
	for k := range c.mirror.Changed() {
		c.World.Invalidate(k)
	}
	err := c.World.Move(c.loader, c.Eye.Pos)
	return c.World.Tick(), err
}

func (c *Client) hear(message []byte) error {
	switch {
	case len(message) > 0 && message[0] == UpdateTag:
		c.Updated(message[1:])
		return c.Creatures.ApplyUpdate(message[1:])
	case len(message) == 0 || message[0] != NoticeTag:
		return errors.New("a message is of no known kind")
	}
	var notice Notice
	if err := json.Unmarshal(message[1:], &notice); err != nil {
		return err
	}
	c.id = notice.You
	c.Say(notice.Say)
	if notice.Back != nil {
		c.Eye.Pos = *notice.Back
	}
	return nil
}

// walk does not wait for the server, which puts the player back if it disagrees.
func (c *Client) walk(dt time.Duration, in Input) {
	level := camera.Camera{Yaw: c.Eye.Yaw}
	way := level.Forward().Scale(in.Forward).Add(level.Right().Scale(in.Right)).Unit()
	if in.Run {
		way = way.Scale(runFactor)
	}
	c.Eye.Pos = c.walker.Step(c.World.Level(0).Get, Material, c.Eye.Pos, way, in.Up, dt)
}

// aim returns the edit that the buttons ask for, or nil. It shows when its chunk comes back.
func (c *Client) aim(dt time.Duration, in Input) *Edit {
	c.pause -= dt
	hit := voxel.Raycast(c.World.Level(0).Get, c.Eye.Pos, c.Eye.Forward(), Reach, func(v voxel.Voxel) bool { return Material(v).Solid() })
	dig := Edit{X: hit.X, Y: hit.Y, Z: hit.Z}
	build := Edit{hit.X + int64(hit.Normal.X), hit.Y + int64(hit.Normal.Y), hit.Z + int64(hit.Normal.Z), true}
	switch {
	case hit.Kind != voxel.Blocked || c.pause > 0:
	case in.Dig:
		c.pause = editPause
		return &dig
	case in.Build && !c.walker.Occupies(c.Eye.Pos, build.X, build.Y, build.Z):
		c.pause = editPause
		return &build
	}
	return nil
}
