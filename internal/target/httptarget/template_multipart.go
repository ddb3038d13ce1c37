package httptarget

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"
	"unicode"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/target"
)

const (
	// maxParts bounds a multipart body, in which a list repeats its field.
	maxParts = 1000
	// maxFileLabel bounds a file's name and its type, in bytes.
	maxFileLabel = 255
)

// partTemplate is one entry under `multipart`: a value, or else a file.
type partTemplate struct {
	field                        string
	value                        any
	filename, mediaType, content *expr.Template
}

// part is a rendered one. Only a file has a name, and a plain value has no type either.
type part struct {
	target.File
	content []byte
	isFile  bool
}

var fileKeys = []string{"filename", "type", "content"}

// compileParts puts the files last, since some servers stop reading at the first.
func compileParts(c target.Compiler, key string, source map[string]any, scope expr.Scope) []partTemplate {
	var values, files []partTemplate
	for _, field := range slices.Sorted(maps.Keys(source)) {
		at := key + "." + field
		if field == "" || strings.Contains(field, "{{") || strings.ContainsFunc(field, unicode.IsControl) {
			c.Errorf(at, "a field's name is plain text on one line")
		}
		entries, isList := source[field].([]any)
		if !isList {
			entries = []any{source[field]}
		}
		for _, entry := range entries {
			if file, isFile := entry.(map[string]any); isFile {
				files = append(files, compileFile(c, at, field, file, scope))
			} else {
				values = append(values, partTemplate{field: field, value: c.Tree(at, entry, scope)})
			}
		}
	}
	return append(values, files...)
}

func compileFile(c target.Compiler, key, field string, source map[string]any, scope expr.Scope) partTemplate {
	for name, value := range source {
		if _, isText := value.(string); !slices.Contains(fileKeys, name) {
			c.Errorf(key+"."+name, "a file has filename, type and content%s", human.Suggest(name, fileKeys))
		} else if !isText {
			c.Errorf(key+"."+name, "must be text or a template")
		}
	}
	if source["content"] == nil {
		c.Errorf(key+".content", "is required")
	}
	compile := func(name string) *expr.Template {
		text, _ := source[name].(string)
		return c.Template(key+"."+name, text, scope)
	}
	return partTemplate{
		field: field, filename: compile("filename"), mediaType: compile("type"), content: compile("content"),
	}
}

func (p partTemplate) trees() []any {
	if p.content == nil {
		return []any{p.value}
	}
	return []any{p.filename, p.mediaType, p.content}
}

// renderValues repeats the field for each element of a list, and leaves out what is null or absent.
func (p partTemplate) renderValues(vars expr.Vars) (parts []part, err error) {
	data, _, err := expr.RenderTree(p.value, vars)
	values, isList := data.([]any)
	if !isList {
		values = []any{data}
	}
	for _, value := range values {
		rendered := part{File: target.File{Field: p.field}, content: []byte(expr.Format(value))}
		switch value.(type) {
		case nil:
			continue
		case map[string]any, []any:
			rendered.Type = jsonType
		}
		parts = append(parts, rendered)
	}
	return parts, err
}

// renderFile gives nothing if the content is absent.
func (p partTemplate) renderFile(vars expr.Vars) ([]part, error) {
	content, _, err := p.content.Bytes(vars)
	if content == nil {
		return nil, err
	}
	name, nameErr := p.filename.Text(vars)
	mediaType, typeErr := p.mediaType.Text(vars)
	mediaType = cmp.Or(mediaType, bytesType)
	_, _, malformed := mime.ParseMediaType(mediaType)
	isLabel := func(text string) bool {
		return len(text) <= maxFileLabel && !strings.ContainsFunc(text, unicode.IsControl)
	}
	switch {
	case nameErr != nil || typeErr != nil:
		return nil, cmp.Or(nameErr, typeErr)
	case !isLabel(name) || strings.ContainsAny(name, `/\"`):
		// Servers differ in what they make of these, so the stored name might not be the approved one.
		return nil, fmt.Errorf("the name of the file in %s is over %d bytes, or holds a slash, a backslash, a quotation mark or a control character", p.field, maxFileLabel)
	case !isLabel(mediaType) || malformed != nil || !strings.Contains(mediaType, "/"):
		return nil, fmt.Errorf("the type of the file in %s is not a media type such as image/png", p.field)
	}
	return []part{{File: target.File{Field: p.field, Name: name, Type: mediaType}, content: content, isFile: true}}, nil
}

func (r *template) renderMultipart(vars expr.Vars, out *target.Request) error {
	var parts []part
	for _, p := range r.parts {
		render := p.renderValues
		if p.content != nil {
			render = p.renderFile
		}
		rendered, err := render(vars)
		if err != nil {
			return err
		}
		parts = append(parts, rendered...)
	}
	if len(parts) > maxParts {
		return fmt.Errorf("the body would have %d parts, and the most is %d", len(parts), maxParts)
	}
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	_ = w.SetBoundary(boundaryOf(parts)) // Neither this nor a write to a buffer can fail.
	for _, p := range parts {
		content, _ := w.CreatePart(p.header())
		if p.isFile {
			p.Start, p.Size = body.Len(), len(p.content)
			out.Files = append(out.Files, p.File)
		}
		_, _ = content.Write(p.content)
	}
	err := w.Close()
	out.Bytes, out.Headers["Content-Type"] = body.Bytes(), w.FormDataContentType()
	return err
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (p part) header() textproto.MIMEHeader {
	header := textproto.MIMEHeader{"Content-Disposition": {`form-data; name="` + quoteEscaper.Replace(p.Field) + `"`}}
	if p.Name != "" {
		header.Set("Content-Disposition", multipart.FileContentDisposition(p.Field, p.Name))
	}
	if p.Type != "" {
		header.Set("Content-Type", p.Type)
	}
	return header
}

// boundaryOf is a hash of the parts. It is the same at every recheck, and no part can be made to contain it.
func boundaryOf(parts []part) string {
	var hashes []byte
	for _, p := range parts {
		hashes = fmt.Append(hashes, p.Name, p.Type, target.Hash(p.content))
	}
	return target.Hash(hashes)[:40]
}
