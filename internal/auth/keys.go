package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/batch"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
)

// A key is cs_ID_SECRET. The prefix lets a secret scanner find one, and the ID
// names it in lists without giving anything away.
const keyPrefix = "cs_"

// Keys stores agents' keys. Each use is checked in the database, so a revocation holds at once on every replica.
type Keys struct {
	db     pg.DB
	agents *batch.Batcher[[]byte, string]
	// lastValid has, by its hash, the agent of each key that was valid when it was last checked here.
	lastValid sync.Map
}

// Key is a key's metadata. The secret itself is never stored.
type Key struct {
	ID, Agent string
	CreatedAt time.Time
	RevokedAt sql.NullTime
}

func NewKeys(db pg.DB) *Keys {
	return &Keys{db: db, agents: batch.New(func(ctx context.Context, hashes [][]byte) (agents []string, err error) {
		err = db.Select(ctx, &agents, `
			SELECT coalesce((SELECT agent FROM agent_keys WHERE hash = asked.hash AND revoked_at IS NULL), '')
			FROM unnest($1::bytea[]) WITH ORDINALITY AS asked(hash, n) ORDER BY n`, pg.Array(hashes))
		return agents, err
	})}
}

// Create makes a key for agent. It cannot be shown again.
func (k *Keys) Create(ctx context.Context, agent, actor string) (string, error) {
	id := randomHex(6)
	key := keyPrefix + id + "_" + randomHex(32)
	return key, k.db.Tx(ctx, func(tx pg.DB) error {
		err := tx.Exec(ctx, `
			INSERT INTO agent_keys (id, agent, hash, created_at) VALUES ($1, $2, $3, statement_timestamp())`,
			id, agent, hash(key))
		if err != nil {
			return err
		}
		return record(ctx, tx, identity.AgentActor(agent), msg.KindKeyCreated, actor, msg.KeyCreated(id))
	})
}

// Agent returns the name of the agent that key belongs to, or "".
func (k *Keys) Agent(key string) (string, error) {
	hashed := hash(key)
	agent, err := k.agents.Do(hashed)
	if agent == "" {
		k.lastValid.Delete(string(hashed))
	} else {
		k.lastValid.Store(string(hashed), agent)
	}
	return agent, err
}

const selectKeys = `SELECT id, agent, created_at, revoked_at FROM agent_keys`

// List returns every key, oldest first.
func (k *Keys) List(ctx context.Context) (keys []Key, err error) {
	err = k.db.Select(ctx, &keys, selectKeys+` ORDER BY created_at`)
	return keys, err
}

// KeyID returns the ID in a key. Given an ID, it returns that.
func KeyID(idOrKey string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(idOrKey), keyPrefix), "_")
	return id
}

// Revoke revokes a key, and returns it as it was before. One that is revoked already stays as it is.
func (k *Keys) Revoke(ctx context.Context, id, actor string) (was Key, err error) {
	err = k.db.Tx(ctx, func(tx pg.DB) error {
		err := tx.Get(ctx, &was, selectKeys+` WHERE id = $1 FOR UPDATE`, id)
		if errors.Is(err, sql.ErrNoRows) {
			return NoActiveKey(id)
		} else if err != nil || was.RevokedAt.Valid {
			return err
		}
		err = tx.Exec(ctx, `UPDATE agent_keys SET revoked_at = statement_timestamp() WHERE id = $1`, id)
		if err != nil {
			return err
		}
		return record(ctx, tx, identity.AgentActor(was.Agent), msg.KindKeyRevoked, actor, msg.KeyRevoked(id))
	})
	return was, err
}

func NoActiveKey(id string) error {
	return fault.Newf(fault.NotFound, "no active key has the ID %q; `countersign keys list` shows them", id)
}

func randomHex(size int) string {
	random := make([]byte, size)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// hash needs no salt or stretching: its input is 256 random bits.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
