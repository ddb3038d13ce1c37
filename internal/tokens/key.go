package tokens

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
)

// MinKeyLength is the fewest characters that secret_key may have.
const MinKeyLength = 32

// KeySource says where secret_key is.
type KeySource struct {
	// Value is the configuration's. If it is empty, the key is in File, which is made when it is first needed.
	Value, File string
}

// key is derived from secret_key: a cipher, and an ID that tells keys apart and reveals nothing of them.
type key struct {
	id   []byte
	aead cipher.AEAD
}

// read returns an error that is fs.ErrNotExist if there is no key yet.
func (s KeySource) read() (*key, error) {
	if s.Value != "" {
		return deriveKey(s.Value), nil
	}
	content, err := os.ReadFile(s.File)
	if err != nil {
		return nil, fmt.Errorf("secret_key cannot be read: %w", err)
	}
	if len(strings.TrimSpace(string(content))) < MinKeyLength {
		return nil, fmt.Errorf("%s has fewer than %d characters; put back the secret_key that it held",
			s.File, MinKeyLength)
	}
	return deriveKey(string(content)), nil
}

// create makes the file, unless another process does so first, and returns the key that is then in it.
func (s KeySource) create() (*key, error) {
	err := writeNewFile(s.File, rand.Text()+rand.Text()+"\n")
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("set secret_key, or a data_dir that can be written, and restart: %w", err)
	}
	return s.read()
}

// writeNewFile makes a file appear whole and on disk, readable by its owner alone. It never replaces one.
func writeNewFile(path, content string) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(folder, ".secret_key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil {
		return err
	}
	opened, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}

func deriveKey(secret string) *key {
	// None of these fails for the sizes that are given here.
	derived, _ := hkdf.Key(sha256.New, []byte(strings.TrimSpace(secret)), nil, "countersign tokens", 48)
	block, _ := aes.NewCipher(derived[:32])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &key{id: derived[32:], aead: aead}
}

// seal binds the token to its name, so that it cannot be moved to another row.
func (k *key) seal(name string, token Token) ([]byte, error) {
	plain, err := json.Marshal(token)
	if err != nil {
		return nil, errors.New("the token is not valid text")
	}
	return k.aead.Seal(nil, nil, plain, []byte(name)), nil
}

func (k *key) open(name string, sealed []byte) (*Token, error) {
	plain, err := k.aead.Open(nil, nil, sealed, []byte(name))
	if err != nil {
		return nil, errors.New("the stored token is damaged; `countersign tokens forget` deletes the stored tokens")
	}
	token := &Token{}
	return token, json.Unmarshal(plain, token)
}
