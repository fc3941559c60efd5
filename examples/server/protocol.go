package main

import (
	"encoding/binary"
	"fmt"
	"io"
)

// A message goes either way over TCP. On the wire it is its kind (1 byte), x and z
// (4 each), the size of its data (2), and the data. Numbers are big-endian.
type message struct {
	kind byte
	x, z int32
	data []byte
}

const headerSize = 11

// What a client sends.
const (
	msgJoin     = 'J' // first, and once: x and z are a spot, and the data is one byte, the radius in plots
	msgStep     = 'S' // x and z are each -1, 0 or 1; a client with nothing to say sends 0 and 0
	msgTeleport = 'T' // x and z are a spot
	msgGive     = 'G' // moves the hay of the player's plot to the plot x, z, which must be in view
)

// What the server sends.
const (
	msgPlot   = 'P' // the plot x, z came into view or changed; the data is as in the save file
	msgForget = 'F' // the plot x, z went out of view
	msgPlaced = 'A' // a teleport took the player to the spot x, z
)

func (m message) appendTo(wire []byte) []byte {
	wire = binary.BigEndian.AppendUint32(append(wire, m.kind), uint32(m.x))
	wire = binary.BigEndian.AppendUint32(wire, uint32(m.z))
	return append(binary.BigEndian.AppendUint16(wire, uint16(len(m.data))), m.data...)
}

// readMessage refuses more than maxData bytes of data before it makes room for them.
func readMessage(r io.Reader, maxData int) (message, error) {
	var h [headerSize]byte
	if _, err := io.ReadFull(r, h[:]); err != nil {
		return message{}, err
	}
	size := int(binary.BigEndian.Uint16(h[9:]))
	if size > maxData {
		return message{}, fmt.Errorf("a message has %d bytes of data, and the most is %d", size, maxData)
	}
	m := message{h[0], int32(binary.BigEndian.Uint32(h[1:])), int32(binary.BigEndian.Uint32(h[5:])), make([]byte, size)}
	_, err := io.ReadFull(r, m.data)
	return m, err
}
