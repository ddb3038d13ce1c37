package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/pg"
)

type auditCmd struct {
	Export auditExportCmd `cmd:"" help:"Write the event log as JSON Lines, ending with a digest to keep elsewhere."`
	Verify auditVerifyCmd `cmd:"" help:"Check the event log in the database, or an export or an archive without one."`
}

type auditExportCmd struct {
	Since string `placeholder:"TIME" help:"Start here, such as 2026-03-01 or 2026-03-01T14:30 (UTC unless a zone is given)."`
	Until string `placeholder:"TIME" help:"Stop before this."`
}

func (c auditExportCmd) Run(ctx context.Context, path configPath) error {
	since, sinceErr := human.ParseTime(c.Since)
	until, untilErr := human.ParseTime(c.Until)
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return err
	}
	if !until.IsZero() && !since.Before(until) {
		return errors.New("--since must come before --until")
	}
	return withDatabase(ctx, path, func(_ *config.File, db pg.DB) error {
		trailer, err := audit.Export(ctx, db, os.Stdout, since, until)
		if err == nil {
			fmt.Fprintf(os.Stderr, "Exported %d events. Keep this digest elsewhere: %s\n",
				trailer.Events, trailer.Digest)
		}
		return err
	})
}

type auditVerifyCmd struct {
	File    string `placeholder:"FILE" help:"Check this export or archive instead of the database."`
	Digest  string `placeholder:"DIGEST" help:"With --file: the digest that was kept when it was exported."`
	Compare bool   `help:"With --file: also check the database, and that it still holds what was exported."`
}

func (c auditVerifyCmd) Run(ctx context.Context, path configPath) error {
	if c.File == "" && (c.Digest != "" || c.Compare) {
		return errors.New("--digest and --compare need --file")
	}
	if c.File != "" && !c.Compare {
		return c.verifyFile(ctx, nil)
	}
	return withDatabase(ctx, path, func(_ *config.File, db pg.DB) error {
		if c.File != "" {
			if err := c.verifyFile(ctx, &db); err != nil {
				return err
			}
		}
		report, err := audit.Verify(ctx, db)
		if err := cmp.Or(err, report.Err()); err != nil {
			return err
		}
		fmt.Printf("The database verifies: %d events in %d chains.\n", report.Events, report.Chains)
		if report.Archived > 0 {
			fmt.Printf("%d operations are archived; --file checks each archive.\n", report.Archived)
		}
		return nil
	})
}

// verifyFile also compares the file with db, unless that is nil.
func (c auditVerifyCmd) verifyFile(ctx context.Context, db *pg.DB) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	read, from := readExport, bufio.NewReader(file)
	if audit.IsArchive(from) {
		read = readArchive
	}
	report, digest, err := read(ctx, from, db)
	if err := cmp.Or(err, report.Err()); err != nil {
		return err
	}
	if c.Digest != "" && c.Digest != digest && "sha256:"+c.Digest != digest {
		return fmt.Errorf("the file's digest is %s, which is not the one that was kept", digest)
	}
	fmt.Printf("%s verifies: %d events in %d chains, digest %s.\n", c.File, report.Events, report.Chains, digest)
	return nil
}

func readExport(ctx context.Context, from io.Reader, db *pg.DB) (_ *audit.Report, digest string, err error) {
	exported, err := audit.VerifyExport(from)
	if cmp.Or(err, exported.Err()) == nil && db != nil {
		err = exported.Compare(ctx, *db)
	}
	return &exported.Report, exported.Trailer.Digest, err
}

func readArchive(ctx context.Context, from io.Reader, db *pg.DB) (_ *audit.Report, digest string, err error) {
	var compared audit.Report
	archive, err := audit.VerifyArchive(from, func(heads []audit.ChainHead) error {
		if db == nil {
			return ctx.Err()
		}
		return compared.CompareHeads(ctx, *db, heads)
	})
	return &archive.Report, archive.Trailer.Digest, cmp.Or(err, archive.Err(), compared.Err())
}
