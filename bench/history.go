package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"
)

// pastOperation is the nth copy of one real, finished operation. Copies are a second apart, and one in a hundred
// has failed. All have the same sealed record, but each is found by two words and four Chinese characters of its own.
type pastOperation struct {
	n           int
	at          time.Time
	id          uuid.UUID
	fingerprint [sha256.Size]byte
}

func pastOperationBefore(now time.Time, n int) pastOperation {
	p := pastOperation{n: n, at: now.Add(-time.Duration(n+1) * time.Second), fingerprint: sha256.Sum256(bigint(n))}
	const version7 = 0x7000
	binary.BigEndian.PutUint64(p.id[:], uint64(p.at.UnixMilli())<<16|version7)
	copy(p.id[8:], p.fingerprint[:])
	return p
}

func (p pastOperation) operationID() string { return fmt.Sprint("old-", p.n) }
func (p pastOperation) commonWord() string  { return word(p.n % 50) }
func (p pastOperation) rareWord() string    { return word(p.n % 20011) }

func (p pastOperation) chinese() []rune {
	return []rune{rune(19968 + p.n%499), rune(20480 + p.n%503), rune(21000 + p.n%29), rune(22000 + p.n%31)}
}

func (p pastOperation) ownWords() string {
	return fmt.Sprintln(p.commonWord(), p.rareWord(), string(p.chinese()), p.operationID())
}

func (p pastOperation) customer() string { return word(30_000+p.n%307) + " " + word(40_000+p.n%5003) }
func (p pastOperation) order() string    { return fmt.Sprint(1_000_000 + p.n*7919%9_000_000) }
func (p pastOperation) path() string {
	return "/srv/" + word(50_000+p.n%41) + "/" + word(60_000+p.n%99_991) + ".pdf"
}

// parameters are the values of a call about one customer. One in ten also has as long a text as is indexed.
func (p pastOperation) parameters() string {
	values := []string{p.order(), p.customer(), p.path()}
	for i := 0; p.n%10 == 0 && i < 115; i++ {
		values = append(values, word(200_000+(p.n*31+i*i*17)%8009))
	}
	return "\n" + strings.Join(values, " ")
}

func word(n int) string {
	sum := sha256.Sum256(bigint(n))
	letters := sum[:7]
	for i, b := range letters {
		letters[i] = "etaoinshrdlucmwp"[b%16]
	}
	return string(letters)
}

const countHistory = `
	TRUNCATE history_counts, history_changes;
	INSERT INTO history_counts SELECT hour, sum(count), c.*
	FROM (SELECT date_trunc('hour', created_at, 'UTC') AS hour, target, tool, state, milestones, waited, count(*)
		FROM history GROUP BY 1, 2, 3, 4, 5, 6) AS alike, counted_as(target, tool, state, milestones, waited) AS c
	GROUP BY hour, c.kind, c.name, c.value`

// storeHistory runs one operation, and stores size copies of it that end at now.
func (g *gateway) storeHistory(ctx context.Context, r *rig, now time.Time, size int) error {
	if err := drive(ctx, r, g.engine, 0, 1); err != nil {
		return err
	}
	var text string
	if err := g.db.QueryRowContext(ctx, `SELECT search_text FROM history`).Scan(&text); err != nil {
		return err
	}
	// Its statements would pile up behind the locks.
	if err := g.process.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	defer g.process.Process.Signal(syscall.SIGCONT) //nolint:errcheck // If it has died, its pages will say so.
	client.CloseIdleConnections()                   // It would close them as it wakes, under a request.

	changes := map[string]func(pastOperation, row){
		"history": func(p pastOperation, copied row) {
			copied.set("id", p.id[:])
			copied.set("operation_id", []byte(p.operationID()))
			copied.set("fingerprint", p.fingerprint[:])
			copied.set("created_at", timestamp(p.at))
			copied.set("since", timestamp(p.at))
			copied.set("waited", integer(p.n%5000))
			copied.set("search_text", []byte(p.ownWords()+text+p.parameters()))
			if p.n%100 == 0 {
				copied.set("state", []byte("failed"))
			}
		},
		"operation_events": func(p pastOperation, copied row) {
			copied.set("operation", p.id[:])
			copied.set("at", timestamp(p.at))
		},
	}
	rebuildIndexes, err := g.dropIndexes(ctx, slices.Collect(maps.Keys(changes)))
	if err != nil {
		return err
	}
	group, copying := errgroup.WithContext(ctx)
	for table, change := range changes {
		group.Go(func() error {
			return multiplyRows(copying, g.databaseURL, table, size, func(i int, copied row) {
				change(pastOperationBefore(now, size-1-i), copied)
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if _, err := g.db.ExecContext(ctx, countHistory); err != nil {
		return err
	}
	return rebuildIndexes()
}
