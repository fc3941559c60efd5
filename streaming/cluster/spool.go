package cluster

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"os"
)

// A spool keeps frames in a temporary file. The zero spool is empty, and has no file yet.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	errs    []error // one for each frame
}

func (s *spool) add(f frame) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "chunkstream-records-*"); err != nil {
			return inSpool(err)
		}
		s.buffer = bufio.NewWriterSize(s.file, 1<<16)
		s.encoder = gob.NewEncoder(s.buffer)
	}
	s.errs = append(s.errs, f.err)
	return inSpool(s.encoder.Encode(f))
}

func (s *spool) len() int { return len(s.errs) }

// drain calls do with the frames in order, until it fails, and leaves the spool empty.
func (s *spool) drain(do func(frame) error) error {
	if s.file == nil {
		return nil
	}
	defer s.close()
	if err := s.buffer.Flush(); err != nil {
		return inSpool(err)
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return inSpool(err)
	}
	decoder := gob.NewDecoder(s.file)
	for _, err := range s.errs {
		f := frame{err: err}
		if err := decoder.Decode(&f); err != nil {
			return inSpool(err)
		}
		if err := do(f); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	*s = spool{}
}

func inSpool(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keeping the records that were saved meanwhile in a temporary file: %w", err)
}
