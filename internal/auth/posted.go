package auth

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"time"
)

const (
	// postedLife and maxPosted bound the forms that are kept for one sign-in.
	postedLife = time.Hour
	maxPosted  = 20
)

// KeepPosted stores a form that was posted, with what came of it, and returns its ID.
func (s *SignIns) KeepPosted(ctx context.Context, in *SignIn, content []byte) (id string, err error) {
	id = rand.Text()
	err = s.db.Exec(ctx, `
		WITH dropped AS (
			DELETE FROM posted_forms WHERE sign_in = $2 AND id NOT IN (
				SELECT id FROM posted_forms
				WHERE sign_in = $2 AND created_at > statement_timestamp() - make_interval(secs => $4)
				ORDER BY created_at DESC LIMIT $5))
		INSERT INTO posted_forms VALUES ($1, $2, statement_timestamp(), $3)`,
		id, hash(in.token), cipherOf(in.token).Seal(nil, nil, content, nil), postedLife.Seconds(), maxPosted-1)
	return id, err
}

// ReplacePosted stores a form in the place of one that this sign-in has kept. It reports whether there was one.
func (s *SignIns) ReplacePosted(ctx context.Context, in *SignIn, id string, content []byte) (bool, error) {
	replaced, err := s.db.Affect(ctx, `
		UPDATE posted_forms SET content = $3, created_at = statement_timestamp() WHERE sign_in = $1 AND id::bytea = $2`,
		hash(in.token), []byte(id), cipherOf(in.token).Seal(nil, nil, content, nil))
	return replaced > 0, err
}

// Posted returns what KeepPosted stored for this sign-in, and when. It returns nil if that is no longer kept.
func (s *SignIns) Posted(ctx context.Context, in *SignIn, id string) (content []byte, at time.Time, err error) {
	var rows []struct {
		Content   []byte
		CreatedAt time.Time
	}
	err = s.db.Select(ctx, &rows, `
		SELECT content, created_at FROM posted_forms
		WHERE sign_in = $1 AND id::bytea = $2 AND created_at > statement_timestamp() - make_interval(secs => $3)`,
		hash(in.token), []byte(id), postedLife.Seconds())
	if err != nil || len(rows) == 0 {
		return nil, at, err
	}
	content, err = cipherOf(in.token).Open(nil, nil, rows[0].Content, nil)
	return content, rows[0].CreatedAt, err
}

// cipherOf encrypts under a sign-in's cookie. Only its hash is stored, so what a person typed
// cannot be read from the database or a backup, however long a row lingers after retention erased the operation.
func cipherOf(token string) cipher.AEAD {
	block, _ := aes.NewCipher(hash("encryption " + token)) // Neither fails for a key of this size.
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}
