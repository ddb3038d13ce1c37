package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/lib/pq"
	"golang.org/x/sync/errgroup"
)

// row has its values in PostgreSQL's binary format.
type row struct {
	columns []pgconn.FieldDescription
	values  [][]byte
}

func (r row) set(column string, value []byte) {
	r.values[slices.IndexFunc(r.columns, func(c pgconn.FieldDescription) bool { return c.Name == column })] = value
}

// multiplyRows stores count changed copies of each row of a table, ahead of the rows themselves.
//
// They are stored frozen, so that they need no vacuum, which PostgreSQL allows in the transaction that empties a table.
func multiplyRows(ctx context.Context, databaseURL, table string, count int, change func(i int, copied row)) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	const binaryFormat = 1
	models := conn.PgConn().ExecParams(ctx, `TABLE `+table, nil, nil, nil, []int16{binaryFormat}).Read()
	if models.Err != nil {
		return models.Err
	}
	// The role of a replica turns off the triggers that keep events from being removed.
	if _, err := conn.Exec(ctx, `SET session_replication_role = replica; BEGIN; TRUNCATE `+table); err != nil {
		return err
	}
	from, to := io.Pipe()
	defer from.Close()
	go func() { to.CloseWithError(writeCopies(to, models, count, change)) }()
	if _, err := conn.PgConn().CopyFrom(ctx, from, `COPY `+table+` FROM STDIN (FORMAT binary, FREEZE)`); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, `COMMIT`)
	return err
}

// dropIndexes returns what builds them again, which is quicker than adding to them. It leaves those of constraints.
func (e *engine) dropIndexes(ctx context.Context, tables []string) (rebuild func() error, err error) {
	var names string
	var definitions pq.StringArray
	err = e.db.QueryRowContext(ctx, `
		SELECT string_agg(indexname, ','), array_agg(indexdef ORDER BY indexdef LIKE '%trigrams%' DESC) FROM pg_indexes
		WHERE tablename = ANY($1) AND indexdef NOT LIKE '%UNIQUE%'`, pq.Array(tables)).Scan(&names, &definitions)
	if err != nil {
		return nil, err
	}
	_, err = e.db.ExecContext(ctx, `DROP INDEX `+names)
	return func() error {
		var group errgroup.Group
		group.SetLimit(runtime.NumCPU()) // The search index goes first, since it takes longer than all the others.
		for _, definition := range definitions {
			if !*withSearch && strings.Contains(definition, "trigrams") {
				continue
			}
			group.Go(func() error {
				_, err := e.db.ExecContext(ctx, `SET LOCAL maintenance_work_mem = '1GB'; `+definition)
				return err
			})
		}
		return group.Wait()
	}, err
}

func writeCopies(to io.Writer, models *pgconn.Result, count int, change func(i int, copied row)) error {
	out := bufio.NewWriterSize(to, 1<<20)
	_, _ = out.WriteString("PGCOPY\n\xFF\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00") // Flush reports any error.
	write := func(values [][]byte) {
		encoded := binary.BigEndian.AppendUint16(out.AvailableBuffer(), uint16(len(values)))
		for _, value := range values {
			encoded = appendValue(encoded, value)
		}
		_, _ = out.Write(encoded)
	}
	copied := row{columns: models.FieldDescriptions}
	for i := range count {
		for _, model := range models.Rows {
			copied.values = append(copied.values[:0], model...)
			change(i, copied)
			write(copied.values)
		}
	}
	for _, model := range models.Rows {
		write(model)
	}
	return out.Flush()
}

func appendValue(to, value []byte) []byte {
	if value == nil {
		return append(to, integer(-1)...)
	}
	return append(binary.BigEndian.AppendUint32(to, uint32(len(value))), value...)
}

func integer(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }
func bigint(n int) []byte  { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

var postgresEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func timestamp(t time.Time) []byte { return bigint(int(t.Sub(postgresEpoch).Microseconds())) }
