//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const mainVariable = "MEADOW_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(mainVariable) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestServersShareTheMeadowAndTakeOverFromOneThatIsKilled(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs five processes")
	}
	cmd := exec.Command(os.Args[0], "-dir", t.TempDir(), "-kill", "2s", "-for", "3m")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), mainVariable+"=1"), &syscall.SysProcAttr{Setpgid: true}
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(5*time.Minute, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }).Stop()

	awaited := []*regexp.Regexp{
		regexp.MustCompile(`crossed a border`),
		regexp.MustCompile(` [1-9]\d* flowers picked, [1-9]\d* plots in view changed by neighbours`),
		regexp.MustCompile(`server \d has taken over`),
	}
	var all strings.Builder
	for lines, stopped := bufio.NewScanner(output), false; lines.Scan(); {
		all.WriteString(lines.Text() + "\n")
		awaited = slices.DeleteFunc(awaited, func(r *regexp.Regexp) bool { return r.Match(lines.Bytes()) })
		if len(awaited) == 0 && !stopped {
			stopped = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) == nil // as Ctrl-C does
		}
	}
	if err := cmd.Wait(); err != nil || len(awaited) > 0 || !regexp.MustCompile(`of which [1-9]\d* are saved`).MatchString(all.String()) {
		t.Errorf("error %v, and no line for %v, in:\n%s", err, awaited, &all)
	}
}
