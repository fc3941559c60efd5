package server

import (
	"encoding/json"
	"errors"
	"log"
	"math"

	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	maxPlayers = 64
	// maxSpeed is in voxels a second: a run of 12.5, and some more for steps and jumps.
	maxSpeed = 20
	// maxAllowance lets the moves of two seconds come together, as they do after a stall of the network.
	maxAllowance = 2 * maxSpeed
)

type player struct {
	*mirror.Player
	id        uint64 // among the creatures
	loader    streaming.LoaderID
	viewer    *entities.Viewer
	allowance float64 // how far it may move now
}

func (s *Server) admit(a arrival) {
	p := &player{id: s.creatures.NewID(), allowance: maxAllowance}
	var err error
	if p.loader, err = s.land.Add(game.Loader(a.eye)); err != nil {
		log.Printf("refused a player: %v", err)
		go a.conn.Close() // a WebSocket's Close waits for the other end
		return
	}
	if p.Player, err = s.mirror.Join(a.conn, p.loader); err == nil {
		p.viewer, err = s.creatures.Viewer(p.loader)
	}
	if err != nil {
		log.Printf("refused a player: %v", errors.Join(err, s.land.Remove(p.loader)))
		return
	}
	row := s.addCreature(p.id, a.eye)
	s.creatures.Rows().Player()[row] = true
	s.players = append(s.players, p)
	if len(s.players) > maxPlayers {
		p.kick("The server is full")
		return
	}
	p.tell("You have joined", nil)
	log.Printf("player %d joined", p.id)
}

func (s *Server) addCreature(id uint64, pos streaming.Vec3) (row int) {
	rows := s.creatures.Rows()
	row = rows.Add()
	_ = rows.SetID(row, id) // a new ID is free
	rows.Pos()[row] = game.Array(pos)
	return row
}

func (s *Server) dropIfGone(p *player) bool {
	err := p.Err()
	if err != nil {
		row, _ := s.creatures.Rows().ByID(p.id)
		s.creatures.Rows().Remove(row)
		log.Printf("player %d left: %v", p.id, errors.Join(err, s.land.Remove(p.loader))) // which ends its viewer too
	}
	return err != nil
}

// listen grants or refuses the wishes that have come since the last tick.
func (s *Server) listen(p *player, seconds float64) {
	p.allowance = min(p.allowance+maxSpeed*seconds, maxAllowance)
	row, _ := s.creatures.Rows().ByID(p.id)
	pos := &s.creatures.Rows().Pos()[row]
	for message := range p.Messages() {
		var wish game.Wish
		if err := json.Unmarshal(message, &wish); err != nil {
			p.kick("That is no wish: " + err.Error())
			return
		}
		way := wish.Eye.Sub(game.Vec(*pos))
		distance := max(math.Hypot(way.X, way.Z), way.Y, -way.Y/10) // a fall is much faster
		if distance > p.allowance || s.land.Move(p.loader, wish.Eye) != nil {
			p.tell("Too fast", new(game.Vec(*pos)))
			continue
		}
		p.allowance -= distance
		*pos = game.Array(wish.Eye)
		if wish.Edit == nil {
			continue
		}
		if err := s.edit(wish.Eye, *wish.Edit); err != nil {
			p.tell("Refused: "+err.Error(), nil)
		}
	}
}

func (s *Server) edit(eye streaming.Vec3, e game.Edit) error {
	center := streaming.Vec3{X: float64(e.X) + 0.5, Y: float64(e.Y) + 0.5, Z: float64(e.Z) + 0.5}
	if center.Sub(eye).Len() > game.Reach+1 { // a client measures to the voxel's face
		return errors.New("that is out of reach")
	}
	var v voxel.Voxel
	if e.Build {
		v = game.Brick
		rows := s.creatures.Rows()
		for row, pos := range rows.Pos() {
			if rows.Player()[row] && (voxel.Walker{}).Occupies(game.Vec(pos), e.X, e.Y, e.Z) {
				return errors.New("somebody stands there")
			}
		}
	}
	c, x, y, z := voxel.Locate(e.X, e.Y, e.Z)
	return s.land.Edit(c, func(chunk **voxel.Chunk) { (*chunk).Set(x, y, z, v) })
}

// sendCreatures skips a player whose line is behind. Its next update then has all the news.
func (p *player) sendCreatures() {
	if p.Backlog() > 32<<10 {
		return
	}
	if message := p.viewer.AppendUpdate([]byte{game.UpdateTag}); len(message) > 1 {
		_ = p.Send(message) // it fails only for a player who has gone
	}
}

func (p *player) tell(say string, back *streaming.Vec3) {
	notice, _ := json.Marshal(game.Notice{You: p.id, Say: say, Back: back}) // a loader's place is finite
	_ = p.Send(append([]byte{game.NoticeTag}, notice...))
}

func (p *player) kick(why string) {
	p.tell(why, nil)
	p.Close()
}
