package audit

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/jsondata"
)

const (
	// maxArchiveLine is far above the largest revision.
	maxArchiveLine = 256 << 20
	// headsAtOnce is how many chains VerifyArchive reports in one call.
	headsAtOnce = 200
)

// ChainHead is the last event of a named chain.
type ChainHead struct {
	Chain string
	chain.Head
}

// Archive is one that has been read and checked. Its Chains are its operations.
type Archive struct {
	Report
	Before  time.Time
	Trailer Trailer

	// current is the operation being read, and end the head that its record names.
	current chainVerifier
	end     chain.Head
	heads   []ChainHead
}

// IsArchive reports whether a file starts as an archive does, and not as an export.
func IsArchive(from *bufio.Reader) bool {
	start, _ := from.Peek(32) // A shorter file is neither.
	return bytes.HasPrefix(jsondata.TrimBOM(start), []byte(`{"archive":`))
}

// VerifyArchive checks an archive by itself, holding one operation at a time. It hands its chains to each as it goes,
// and so before it knows that all is well.
func VerifyArchive(from io.Reader, each func([]ChainHead) error) (*Archive, error) {
	a, sum, lines := &Archive{}, sha256.New(), bufio.NewScanner(from)
	lines.Buffer(nil, maxArchiveLine)
	for number := 1; lines.Scan(); number++ {
		text := bytes.TrimSpace(jsondata.TrimBOM(lines.Bytes()))
		if len(text) == 0 {
			continue
		} else if err := a.readLine(text); err != nil {
			a.addProblem("line %d %v", number, err)
		}
		if a.Trailer.Digest == "" {
			sum.Write(text)
			sum.Write([]byte{'\n'})
		}
		if len(a.heads) == headsAtOnce {
			if err := each(a.heads); err != nil {
				return a, err
			}
			a.heads = nil
		}
	}
	a.checkTrailer(a.Trailer, digestOf(sum))
	if lines.Err() != nil || len(a.heads) == 0 {
		return a, lines.Err()
	}
	return a, each(a.heads)
}

// readLine's error completes a sentence that starts with the line.
func (a *Archive) readLine(text []byte) (err error) {
	first, _, _ := bytes.Cut(text, []byte(":"))
	switch kind := string(first); {
	case a.Trailer.Digest != "":
		return errors.New("comes after the digest")
	case kind == `{"archive"`:
		var header archiveHeader
		err = json.Unmarshal(text, &header)
		if header.Archive > archiveFormat {
			return fmt.Errorf("names format %d, which needs a newer Countersign", header.Archive)
		}
		a.Before = header.Before
	case kind == `{"operation"`:
		var o struct {
			ID     string `json:"operation"`
			Record struct {
				Head chain.Head `json:"head"`
			} `json:"record"`
		}
		err = json.Unmarshal(text, &o)
		a.endOperation()
		a.current, a.end = chainVerifier{chain: o.ID}, o.Record.Head
		a.Chains++
	case kind == `{"revision"`:
		err = json.Unmarshal(text, new(struct{}))
	case kind == `{"chain"`:
		var l exportLine
		err = json.Unmarshal(text, &l)
		if err == nil && l.Chain != a.current.chain {
			return errors.New("is an event of another operation than the one that it follows")
		}
		a.current.step(&a.Report, l.event())
	default:
		err = json.Unmarshal(text, &a.Trailer, json.RejectUnknownMembers(true))
		a.endOperation()
	}
	if err != nil {
		return errors.New("cannot be read")
	}
	return nil
}

func (a *Archive) endOperation() {
	w := a.current
	if w.chain == "" {
		return
	}
	w.checkEnd(&a.Report, a.end)
	a.heads = append(a.heads, ChainHead{w.chain, a.end})
	a.current = chainVerifier{}
}
