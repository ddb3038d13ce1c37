package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/ops"
)

const partialSuffix = ".partial"

type archiveCmd struct {
	Before string `required:"" placeholder:"TIME" help:"Take the operations that ended before this, such as 2026-03-01 or 2026-03-01T14:30 (UTC unless a zone is given)."`
	File   string `arg:"" help:"The file to write. If an interrupted run has written it already, that run is finished."`
}

// Run removes nothing until the whole file is on disk under its name, and has been read back and verified.
func (c archiveCmd) Run(ctx context.Context, path configPath) error {
	before, err := human.ParseTime(c.Before)
	if err != nil || before.IsZero() {
		return fmt.Errorf("--before: %w", cmp.Or(err, errors.New("give a time")))
	}
	if strings.HasSuffix(c.File, partialSuffix) {
		return fmt.Errorf("a name that ends in %s is for a file that is still being written, which a later run deletes; choose another", partialSuffix)
	}
	surviveClosedOutput()
	return withDatabase(ctx, path, func(file *config.File, db pg.DB) error {
		service := serviceForCommand(&catalog.Catalog{File: file}, db)
		if _, err := os.Lstat(c.File); errors.Is(err, fs.ErrNotExist) {
			if err := c.write(ctx, service, before); err != nil {
				return fmt.Errorf("nothing was removed from the database, since the archive was not written: %w", err)
			}
		}
		archived, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer archived.Close()
		verified, err := c.verify(ctx, archived, before)
		if err != nil {
			return fmt.Errorf("nothing was removed from the database: %w", err)
		}
		if err := c.remove(ctx, service, archived, verified); err != nil {
			return err
		}
		waiting, err := service.CountAwaitingErasure(ctx, before)
		if waiting > 0 {
			fmt.Printf("Left %s for a later archive: `retain` has yet to erase the content, and could not reach it in a file.\n",
				human.Count(waiting, "operation"))
		}
		return err
	})
}

// write never replaces a file, which may be the only copy of what an earlier run removed.
func (c archiveCmd) write(ctx context.Context, service *ops.Service, before time.Time) error {
	partial := c.File + partialSuffix
	_ = os.Remove(partial) // An interrupted run may have left one. If it stays, the next line says why.
	out, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(partial) //nolint:errcheck // A leftover is harmless, and the next run removes it.
	show := newProgress()
	err = service.WriteArchive(ctx, out, before, func(written int) { show("Written: %d", written) })
	if err := cmp.Or(err, out.Sync(), out.Close()); err != nil {
		return err
	}
	return os.Link(partial, c.File)
}

func (c archiveCmd) verify(ctx context.Context, file *os.File, before time.Time) (*audit.Archive, error) {
	from := bufio.NewReader(file)
	if !audit.IsArchive(from) {
		return nil, fmt.Errorf("%s exists, and is no archive; choose another name", c.File)
	}
	show, count := newProgress(), 0
	archive, err := audit.VerifyArchive(from, func(heads []audit.ChainHead) error {
		count += len(heads)
		show("Verified: %d", count)
		return ctx.Err()
	})
	if err := cmp.Or(err, archive.Err()); err != nil {
		return nil, fmt.Errorf("%s: %w", c.File, err)
	}
	if !archive.Before.Equal(before) {
		return nil, fmt.Errorf("%s is the archive for --before %s; give that time to finish it, or choose another name",
			c.File, archive.Before.Format(time.RFC3339Nano))
	}
	folder, err := os.Open(filepath.Dir(c.File))
	if err != nil {
		return nil, err
	}
	return archive, cmp.Or(file.Sync(), folder.Sync(), folder.Close())
}

func (c archiveCmd) remove(ctx context.Context, service *ops.Service, file *os.File, verified *audit.Archive) error {
	var seen, removed, unknown int
	show, actor := newProgress(), commandActor()
	_, err := audit.VerifyArchive(io.NewSectionReader(file, 0, math.MaxInt64), func(heads []audit.ChainHead) error {
		count, missing, err := service.RemoveArchived(ctx, heads, verified.Trailer.Digest, actor)
		seen += len(heads)
		removed += count
		unknown += missing
		show("Removed: %d of %d", seen, verified.Chains)
		return err
	})
	if err != nil {
		return fmt.Errorf("%s is whole, and must be kept; run the same command again to remove the rest from the database: %w", c.File, err)
	}
	fmt.Printf("%s holds %s and %s. Keep its digest elsewhere: %s\n", c.File, human.Count(verified.Chains, "operation"),
		human.Count(verified.Events, "event"), verified.Trailer.Digest)
	fmt.Printf("Removed %s from the database.\n", human.Count(removed, "operation"))
	if others := seen - removed - unknown; others > 0 {
		fmt.Printf("Another %d had been removed already, or have changed since and stay for a later archive.\n", others)
	}
	if unknown > 0 {
		return fmt.Errorf("this database knows nothing of %s in the file, so it is another one or an older backup; a replay of those would count as new",
			human.Count(unknown, "operation"))
	}
	return nil
}

// newProgress returns a function that prints a line on standard error, at most once in two seconds.
func newProgress() func(format string, args ...any) {
	sometimes := rate.Sometimes{Interval: 2 * time.Second}
	return func(format string, args ...any) {
		sometimes.Do(func() { fmt.Fprintf(os.Stderr, format+"\n", args...) })
	}
}
