// Package logdedup keeps a flood of one warning or error from filling the log.
//
// The first few records with the same level and message are written at once.
// Later ones are counted, and each interval the latest is written with the count
// as the attribute "repeated". An interval with nothing to count ends the flood.
package logdedup

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// burst is how many records are written before counting begins. The first few often differ in their attributes.
	burst    = 3
	interval = 10 * time.Second
)

// Handler collapses repeated warnings and errors. Records of lower levels pass through.
type Handler struct {
	slog.Handler
	// floods is shared with the handlers that WithAttrs and WithGroup return.
	floods *floods
}

type key struct {
	level   slog.Level
	message string
}

type floods struct {
	mu    sync.Mutex
	byKey map[key]*flood
}

type flood struct {
	written, suppressed int
	latest              slog.Record
	// handler is the one that latest was meant for.
	handler slog.Handler
}

// New returns a Handler that writes to next. Call Flush before the process ends.
func New(next slog.Handler) *Handler {
	return &Handler{Handler: next, floods: &floods{byKey: map[key]*flood{}}}
}

func (h *Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &Handler{h.Handler.WithAttrs(attrs), h.floods}
}

func (h *Handler) WithGroup(name string) slog.Handler {
	return &Handler{h.Handler.WithGroup(name), h.floods}
}

func (h *Handler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn && h.floods.suppress(record, h.Handler) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

// Flush writes the counts that are not yet written.
func (h *Handler) Flush() {
	h.floods.mu.Lock()
	defer h.floods.mu.Unlock()
	for _, f := range h.floods.byKey {
		f.writeCount()
	}
}

// suppress counts the record if its burst is used up, and reports whether it did. The caller then does not write it.
func (all *floods) suppress(record slog.Record, handler slog.Handler) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	k := key{record.Level, record.Message}
	f := all.byKey[k]
	if f == nil {
		f = &flood{}
		all.byKey[k] = f
		time.AfterFunc(interval, func() { all.endInterval(k) })
	}
	if f.written < burst {
		f.written++
		return false
	}
	f.suppressed++
	f.latest, f.handler = record.Clone(), handler
	return true
}

func (all *floods) endInterval(k key) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f := all.byKey[k]
	if f.suppressed == 0 {
		delete(all.byKey, k)
		return
	}
	f.writeCount()
	time.AfterFunc(interval, func() { all.endInterval(k) })
}

func (f *flood) writeCount() {
	if f.suppressed == 0 {
		return
	}
	f.latest.AddAttrs(slog.Int("repeated", f.suppressed))
	_ = f.handler.Handle(context.Background(), f.latest) // A log that cannot be written has nowhere to say so.
	f.suppressed = 0
}
