package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"

	"github.com/countersign/countersign/internal/auth"
	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/embeddedpg"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/importer/clientfile"
	"github.com/countersign/countersign/internal/pilot"
	"github.com/countersign/countersign/internal/tokens"
	"github.com/countersign/countersign/ops/history"
	"github.com/countersign/countersign/ops/lifecycle"
)

type upCmd struct {
	File     string `arg:"" help:"The client's file, such as .mcp.json, ~/.claude.json or ~/.codex/config.toml."`
	Dir      string `placeholder:"DIR" help:"Where to keep the configuration, the secrets and the database (default: countersign, in your configuration folder)."`
	Listen   string `placeholder:"ADDR" help:"The console's address, which is remembered (default: 127.0.0.1:8080, or a free port if that is taken)."`
	Install  bool   `help:"Put Countersign into the client's file in place of its servers, after a backup."`
	Restored bool   `help:"Say that the database is an earlier copy, where nothing else shows that, as after a disk snapshot. Use it for one start."`
}

// upRun is one run of `up`.
type upRun struct {
	upCmd
	plan     *pilot.Plan
	listener net.Listener
	person   identity.Person
	signIns  signIns
	log      *slog.Logger
}

func (c upCmd) Run(ctx context.Context) error {
	ctx, stop := untilHangUp(ctx)
	defer stop()
	surviveClosedOutput()
	tuneGC()
	log, flushLog := newLogger(slog.LevelWarn)
	defer flushLog()
	err := (&upRun{upCmd: c, log: log}).start(ctx)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil // Ctrl-C during the start.
	}
	return err
}

// start takes the port and the database first, so that a second `up` stops before it changes anything.
func (u *upRun) start(ctx context.Context) error {
	folder, err := pilot.FolderAt(u.Dir)
	if err != nil {
		return err
	}
	if u.plan, err = folder.Plan(u.File); err != nil {
		return err
	}
	listener, file, err := folder.Open(ctx, u.Listen)
	if err != nil {
		return err
	}
	u.listener, u.person = listener, pilot.PersonOf(file)
	if file.DatabaseURL != "" {
		return u.serve(ctx, file.DatabaseURL)
	}
	return withPrivateDatabase(ctx, embeddedpg.Options{Dir: file.DataDir, Log: u.log},
		func(ctx context.Context, server *embeddedpg.Server) error { return u.serve(ctx, server.URL()) })
}

func (u *upRun) serve(ctx context.Context, databaseURL string) error {
	if u.Listen != "" {
		if err := u.plan.Folder.RememberAddress(u.listener.Addr().String()); err != nil {
			return err
		}
	}
	if err := u.importServers(ctx, databaseURL); err != nil {
		return err
	}
	cat, err := catalog.Load(u.plan.Folder.ConfigPath())
	if err == nil {
		err = preflight(cat)
	}
	if err != nil {
		return err
	}
	g, err := newGateway(ctx, cat, databaseURL, u.log)
	if err != nil {
		return err
	}
	defer g.close()
	if err := (serveCmd{Restored: u.Restored}).applyFlags(ctx, g); err != nil {
		return err
	}
	if err := u.signIns.keep(ctx, cat, u.person); err != nil {
		return err
	}
	return g.serve(ctx, u.listener, g, func(ctx context.Context) error {
		key, err := u.plan.Folder.Key(ctx, g.keys, u.person, commandActor())
		if err != nil {
			return err
		}
		if err := u.greet(ctx, g, key); err != nil {
			return err
		}
		go pilot.KeepRenewing(ctx, g.keys, key, commandActor())
		pilot.Announce(ctx, os.Stdout, func(ctx context.Context) ([]pilot.Call, error) { return u.inbox(ctx, g) })
		return nil
	})
}

// importServers has the database open, for the connections of servers that ask for a sign-in.
func (u *upRun) importServers(ctx context.Context, databaseURL string) error {
	db, err := openDatabase(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer db.Close()
	signIn := u.signIns.ask
	if earlier, err := catalog.Load(u.plan.Folder.ConfigPath()); err == nil { // The first run has none.
		defer earlier.Close()
		store := tokens.New(db, earlier.KeySource())
		defer store.Close()
		earlier.UseTokens(store)
		signIn = u.signIns.askUnlessConfigured(earlier, u.person)
	}
	fmt.Fprintln(os.Stderr, "Asking each server for its tools …")
	result, err := u.plan.Import(ctx, signIn)
	if err != nil {
		return err
	}
	if err := u.plan.CheckProjects(); err != nil && u.Install {
		return fmt.Errorf("cannot install into %s: %w", u.File, err)
	}
	printRemarks(&result.Result)
	if err := u.plan.Save(); err != nil {
		return err
	}
	fmt.Print(u.plan.Changes())
	return nil
}

// greet installs the entry if asked. If that fails, it prints the entry to paste.
func (u *upRun) greet(ctx context.Context, g *gateway, key string) error {
	cat := g.current.catalog
	program, err := u.plan.Folder.Program()
	if err != nil {
		return err
	}
	token, err := auth.CreateLink(ctx, g.db, u.person, commandActor())
	if err != nil {
		return err
	}
	greeting := pilot.Greeting{
		Plan: u.plan, Catalog: cat, TriedInstall: u.Install,
		Entry:      clientfile.Entry{Program: program, URL: cat.BaseURL, Key: key},
		SignInLink: cat.BaseURL + auth.LinkPath + token,
	}
	if u.Install {
		if greeting.Backup, err = u.plan.Install(greeting.Entry); err != nil {
			fmt.Fprintf(os.Stderr, "cannot install into %s: %v\n", u.File, err)
		}
	}
	_, err = fmt.Print(greeting)
	return err
}

func (u *upRun) inbox(ctx context.Context, g *gateway) (calls []pilot.Call, err error) {
	service := g.current.ops
	inbox, err := service.History.Inbox(ctx, service.History.Viewer(u.person), history.InboxSize)
	for _, o := range slices.Concat(inbox.Pending, inbox.Unknown) {
		calls = append(calls, pilot.Call{
			Summary: o.Summary, URL: service.URL(o.ID), Revision: o.RevisionNumber,
			IsUnknown: o.State != lifecycle.Pending, IsHeld: o.Egress.IsHeld(),
		})
	}
	return calls, err
}
