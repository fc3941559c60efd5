//go:build unix

package faults

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

const roleVariable = "CLUSTER_TEST_ROLE"

// TestMain lets the test binary stand in for a NATS node and for a game server.
// Both end when their input does, so none outlives the test.
func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "node":
		err = runNode(os.Args[1])
	case "game":
		err = runGame(os.Args[1])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runNode(settings string) error {
	var node natstest.Node
	if err := json.Unmarshal([]byte(settings), &node); err != nil {
		return err
	}
	s, err := node.Start()
	if err != nil {
		return err
	}
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	s.Shutdown()
	s.WaitForShutdown()
	return err
}

type process struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// spawn returns once the process has written its first line.
func spawn(t *testing.T, role, argument string) *process {
	t.Helper()
	p, err := trySpawn(t, role, argument, natstest.Deadline)
	if err != nil {
		t.Fatalf("the %s did not start: %v", role, err)
	}
	return p
}

// trySpawn kills a process that is not ready in time.
func trySpawn(t *testing.T, role, argument string, patience time.Duration) (*process, error) {
	p := &process{Cmd: exec.Command(os.Args[0], argument)}
	p.Env, p.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	var err error
	p.in, err = p.StdinPipe()
	must(t, err)
	out, err := p.StdoutPipe()
	must(t, err)
	p.out = bufio.NewReader(out)
	must(t, p.Start())
	t.Cleanup(p.kill)
	defer time.AfterFunc(patience, func() { _ = p.Process.Kill() }).Stop()
	_, err = p.out.ReadString('\n')
	return p, err
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

// stop lets the process shut down in order.
func (p *process) stop() {
	p.in.Close()
	_ = p.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
