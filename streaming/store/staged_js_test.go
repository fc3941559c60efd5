package store

import (
	"crypto/rand"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// Each of these needs the browser set up for it, so indexeddb.test.ts runs them one at a time.

// The site's quota is 4 MB.
func TestStagedFullDatabaseFailsTheWholeBatchAndKeepsTheRest(t *testing.T) {
	db := openWeb(t, "full")
	save(t, db, at(1), []byte("old"))
	noise := make([]byte, 8<<20)
	_, _ = rand.Read(noise)
	err := db.Save(t.Context(), []streaming.Record{{Pos: at(1), Data: []byte("new")}, {Pos: at(2), Data: noise}})
	wantError(t, err, syscall.ENOSPC, "storage for this site is full")
	wantRecord(t, db, at(1), []byte("old"))
	wantRecord(t, db, at(2), nil)

	save(t, db, at(3), []byte("small"))
	must(t, db.Close())
	wantRecord(t, openWeb(t, "full"), at(3), []byte("small"))
}

// Its tab is closed while it sleeps.
func TestStagedFirstTabSavesAndNeverCloses(t *testing.T) {
	save(t, openWeb(t, "shared"), at(1), []byte("first tab"))
	fmt.Println("saved")
	time.Sleep(time.Hour)
}

func TestStagedSecondTabIsRefused(t *testing.T) {
	wantRefusal(t, "shared", ErrInUse, "close the other tab")
}

func TestStagedSecondTabFindsWhatTheFirstSaved(t *testing.T) {
	wantRecord(t, openWeb(t, "shared"), at(1), []byte("first tab"))
}
