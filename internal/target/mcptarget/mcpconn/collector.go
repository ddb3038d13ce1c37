package mcpconn

import "github.com/go-json-experiment/json/jsontext"

// maxNoise is how much a server may write between replies, beyond max_response. Past it, it is flooding us.
const maxNoise = 32 << 20

// collector takes in one message, piece by piece. Of a message over its limit it keeps only an outline.
type collector struct {
	limit int
	// size counts all that was written.
	size int
	data []byte
	// outline is nil while the message is within the limit.
	outline *outliner
}

// Write never fails.
func (c *collector) Write(piece []byte) (int, error) {
	c.size += len(piece)
	if c.size <= c.limit {
		c.data = append(c.data, piece...)
		return len(piece), nil
	}
	if c.outline == nil {
		c.outline = &outliner{}
		c.outline.add(c.data)
		c.data = nil
	}
	c.outline.add(piece)
	return len(piece), nil
}

// messages parses what was collected.
func (c *collector) messages() []received {
	if c.outline == nil {
		return parse(c.data)
	}
	if jsontext.Value(c.outline.text).Kind() != '{' { // In a batch, a result's members lie too deep to be kept.
		return nil
	}
	messages := parse(c.outline.text)
	for i := range messages {
		messages[i].IsOutline = true
	}
	return messages
}

const (
	// outlineDepth reaches the members of a message's result.
	outlineDepth = 2
	// maxOutlineString and maxOutline are in bytes.
	maxOutlineString, maxOutline = 200, 16 << 10
)

// outliner copies JSON with its long strings, and all that lies deeper than outlineDepth, made empty.
// That is enough to tell which request a reply answers, and whether it is an error.
type outliner struct {
	text                []byte
	depth               int
	inString, isEscaped bool
	// stringStart is where the content of the current string begins in text.
	stringStart int
}

func (o *outliner) add(piece []byte) {
	for _, b := range piece {
		if o.inString {
			o.addToString(b)
			continue
		}
		if len(o.text) == maxOutline { // Nothing more will be kept, so a flood need not be looked through.
			return
		}
		if b == '}' || b == ']' {
			o.depth--
		}
		o.keep(b)
		switch b {
		case '{', '[':
			o.depth++
		case '"':
			o.inString = true
			o.stringStart = len(o.text)
		}
	}
}

func (o *outliner) addToString(b byte) {
	isLong := len(o.text)-o.stringStart > maxOutlineString
	isEnd := b == '"' && !o.isEscaped
	o.isEscaped = b == '\\' && !o.isEscaped
	o.inString = !isEnd
	if isEnd && isLong {
		o.text = o.text[:o.stringStart]
	}
	if isEnd || !isLong {
		o.keep(b)
	}
}

// keep stops for good at maxOutline, which leaves text that does not parse.
func (o *outliner) keep(b byte) {
	if o.depth <= outlineDepth && len(o.text) < maxOutline {
		o.text = append(o.text, b)
	}
}

// Outline returns a reply's result as it would be had it been too large to keep. It is empty if that cannot be told.
func Outline(result jsontext.Value) jsontext.Value {
	o := outliner{depth: outlineDepth - 1}
	o.add(result)
	return o.text
}
