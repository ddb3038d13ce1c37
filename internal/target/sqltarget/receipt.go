package sqltarget

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/target"
)

// An operation has at most one row in countersign_receipts, which is one of two things:
//
//   - A receipt has a result. The write's own transaction stored it, so it shows that the write was applied.
//   - A fence has none. A lookup stored it, and no attempt up to its number can commit any more.
//
// Both sides insert under the same key, so each waits for the other's open transaction. A lookup that
// commits a fence therefore knows that the write did not happen and never will, wherever its bytes may be.

// The column `result` starts with a hash of the parameters that were written, since an ID that a restore has made us
// forget can come again with others. The result's JSON follows, until retention erases it. The first releases stored
// only the JSON. The hash has no column of its own because our role may not own the table, and a new column would stop
// its replication.
const hashPrefix, hashLength = "sha256:", len(hashPrefix) + 2*sha256.Size

// clockSlack is how far the target's clock may be behind ours, when a receipt has only its time to go by.
const clockSlack = time.Second

const (
	// advanceSQL raises the row's attempt, and locks the row. It returns nothing if that attempt is fenced out already.
	// A receipt is touched too, so that the commit waits until the receipt is on disk.
	advanceSQL = `INSERT INTO countersign_receipts AS r (marker, attempt) VALUES ($1, $2)
		ON CONFLICT (marker) DO UPDATE SET
			attempt = CASE WHEN r.result IS NULL THEN greatest(r.attempt, excluded.attempt) ELSE r.attempt END
		WHERE r.result IS NOT NULL OR r.attempt < excluded.attempt OR $3
		RETURNING result, written_at >= $4 AS is_recent`
	// storeResultSQL is not an UPDATE, whose search of the index would make unrelated serializable writes conflict.
	storeResultSQL = `INSERT INTO countersign_receipts (marker, attempt, result) VALUES ($1, $2, $3)
		ON CONFLICT (marker) DO UPDATE SET result = excluded.result, written_at = now()`
)

// eraseSQL keeps a receipt's hash. `result` must not become NULL, which would turn the receipt into a fence.
var eraseSQL = fmt.Sprintf(`UPDATE countersign_receipts
	SET result = CASE WHEN starts_with(result, '%s') THEN left(result, %d) ELSE 'null' END
	WHERE marker = ANY($1::text[]) AND result IS NOT NULL`, hashPrefix, hashLength)

var (
	errFenced = errors.New("this attempt came too late: a lookup has fenced it out")

	errOtherWrite   = errors.New("this ID has the receipt of an earlier write")
	errOtherContent = fmt.Errorf("%w with other parameters, so these were not written", errOtherWrite)
	errUnknownWrite = fmt.Errorf("%w, which an earlier release stored without saying for which parameters",
		errOtherWrite)
)

// receipt shows that the call's write was applied.
type receipt struct {
	// result is nil if retention has erased it.
	result jsontext.Value
}

func hashOf(call target.Call) string {
	return fmt.Sprintf("%s%x", hashPrefix, sha256.Sum256(append([]byte(call.Marker), call.Params...)))
}

// claimReceipt locks the operation's row for a write. It returns the receipt if an earlier attempt was applied.
func (c *conn) claimReceipt(call target.Call) (*receipt, error) { return c.advance(call, false) }

// fence returns the write's receipt if it was applied. If not, its commit keeps every attempt so far from applying.
func (c *conn) fence(call target.Call) (*receipt, error) { return c.advance(call, true) }

func (c *conn) advance(call target.Call, isFence bool) (*receipt, error) {
	since := call.RevisedAt.Add(-clockSlack)
	row, err := c.queryRow(advanceSQL, call.Marker, int64(call.Attempt), isFence, since)
	if err != nil {
		return nil, receiptsError(err)
	}
	if row == nil {
		return nil, errFenced
	}
	stored, isApplied := row["result"].(string)
	if !isApplied {
		return nil, nil
	}
	return parseReceipt(stored, hashOf(call), row["is_recent"] == true)
}

// parseReceipt returns errOtherWrite unless the receipt is for the parameters with that hash.
// One without a hash is taken to be if it is recent: written after those parameters were stored.
func parseReceipt(stored, hash string, isRecent bool) (*receipt, error) {
	result, hasHash := strings.CutPrefix(stored, hash)
	switch {
	case !hasHash && strings.HasPrefix(stored, hashPrefix):
		return nil, errOtherContent
	case !hasHash && !isRecent:
		return nil, errUnknownWrite
	case result == "":
		return &receipt{}, nil
	default:
		return &receipt{result: jsontext.Value(result)}, nil
	}
}

func (c *conn) storeResult(call target.Call, result jsontext.Value) error {
	return receiptsError(c.exec(storeResultSQL, call.Marker, int64(call.Attempt), hashOf(call)+string(result)))
}

// EraseReceipts removes the results from the receipts with these markers. Each still stops a second write.
func (c *Client) EraseReceipts(ctx context.Context, markers []string) error {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	list, _ := pq.StringArray(markers).Value() // It cannot fail.
	err := c.transact(ctx, readCommitted, func(tx *conn) error {
		if err := tx.exec(eraseSQL, list); err != nil {
			return err
		}
		return tx.commit()
	})
	if err == nil || hasCode(err, undefinedTable) {
		return nil
	}
	return errors.New(c.credentials.Describe(err))
}
