package handlers

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/countersign/countersign/handlers/wire"
	"github.com/countersign/countersign/internal/jsondata"
)

// A semaphore limits the bytes of large bodies being read. wire.ReadBody then reserves the memory to decode them.
const (
	smallBody  = 32 << 10
	bodyBudget = 6 * jsondata.MaxSize
	// maxHold releases the semaphore for a request that stays open, such as a ?wait.
	maxHold = 2 * time.Second
	maxWait = 5 * time.Second
)

func limitLargeBodies() echo.MiddlewareFunc {
	budget := semaphore.NewWeighted(bodyBudget)
	memory := wire.NewMemory()
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			ctx := memory.Attach(c.Request().Context())
			defer wire.ReleaseBody(ctx)
			c.SetRequest(c.Request().WithContext(ctx))
			size := bodySize(c.Request())
			if size <= smallBody {
				return next(c)
			}
			waiting, cancel := context.WithTimeout(ctx, maxWait)
			defer cancel()
			if budget.Acquire(waiting, size) != nil {
				return wire.ErrBusy
			}
			release := sync.OnceFunc(func() { budget.Release(size) })
			defer release()
			defer time.AfterFunc(maxHold, release).Stop()
			return next(c)
		}
	}
}

// bodySize is the most of r's body that a handler will read. Of one that states
// no length, it reads ahead just far enough to tell small from large.
func bodySize(r *http.Request) int64 {
	if r.ContentLength >= 0 {
		return min(r.ContentLength, jsondata.MaxSize)
	}
	head, _ := io.ReadAll(io.LimitReader(r.Body, smallBody+1)) // The handler's own read meets the error again.
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), r.Body), r.Body}
	if len(head) > smallBody {
		return jsondata.MaxSize
	}
	return int64(len(head))
}

// The rest of a refused body is read and dropped, within these bounds.
const (
	maxDrainBytes = 16 * jsondata.MaxSize
	drainTimeout  = 2 * time.Second
)

// drainRefusedBodies reads the rest of a refused request's body. Closing with unread data would
// reset the connection, and the client would see that in place of our answer.
func drainRefusedBodies(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, body := c.Request(), c.Request().Body
		err := next(c)
		refused := err != nil || c.Response().Status >= http.StatusBadRequest
		isLarge := r.ContentLength < 0 || r.ContentLength > smallBody && r.ContentLength <= maxDrainBytes
		if !refused || !isLarge || r.Header.Get("Expect") != "" {
			return err
		}
		if http.NewResponseController(c.Response()).SetReadDeadline(time.Now().Add(drainTimeout)) == nil {
			_, _ = io.CopyN(io.Discard, body, maxDrainBytes) // However it ends, the answer goes next.
		}
		return err
	}
}
