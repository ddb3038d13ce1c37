package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/drill"
	"github.com/countersign/countersign/internal/invisible"
)

type drillCmd struct {
	Tool string `arg:"" help:"The write tool to test."`
	callFlags
	Undo bool `help:"Clean up afterwards, with the tool's undo."`
	Yes  bool `short:"y" help:"Do not ask before writing."`
}

func (c drillCmd) Run(ctx context.Context, path configPath) error {
	// A drill that has written must not be cut off by a closed terminal or pipe.
	go func(signals <-chan os.Signal) {
		for range signals {
			fmt.Fprintln(os.Stderr, "SIGHUP is ignored; Ctrl-C or SIGTERM stops the drill.")
		}
	}(catchHangUps())
	surviveClosedOutput()
	cat, err := catalog.Load(string(path))
	if err != nil {
		return err
	}
	defer cat.Close()
	return withTokens(ctx, cat, toolNeedsTokens(cat, c.Tool), func() error { return c.drill(ctx, cat) })
}

func (c drillCmd) drill(ctx context.Context, cat *catalog.Catalog) error {
	r, err := c.rehearse(ctx, cat, c.Tool)
	if err != nil {
		return err
	}
	if r.Refusal != nil {
		return printRehearsal(cat, r)
	}
	d := drill.Drill{
		Call: r.Call, Request: r.Request, Marker: r.Marker, Out: os.Stdout, CleanUp: c.Undo, Rehearse: r.Undo,
	}
	if err := d.Prepare(ctx); err != nil {
		return fmt.Errorf("%w. Nothing was written", err)
	}
	afterwards := "will not undo it"
	if c.Undo {
		afterwards = "will then undo it with " + r.Call.Undo.Tool
	}
	fmt.Printf("This drill will WRITE to %s, with no approval, and %s:\n\n%s\n\n",
		r.Call.Target.Name, afterwards, invisible.Reveal(r.Request.String()))
	if r.Call.Idempotency != nil {
		fmt.Println("It is sent twice under one key. If the target ignores the key, it takes effect twice.")
	}
	if !c.Yes && !confirmed(ctx) {
		return errors.New("nothing was written; answer yes, or pass --yes")
	}
	return d.Run(ctx)
}

func confirmed(ctx context.Context) bool {
	fmt.Print("Go ahead? [y/N] ")
	answered := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
