package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
)

const (
	// maxForm has room for full-size parameters once they are percent-encoded.
	maxForm = 4 * jsondata.MaxSize
	// maxRemark bounds a comment or evidence, which a batch copies into every item's event.
	maxRemark = 10_000
)

func (v *visit) ctx() context.Context { return v.Request().Context() }

// readForm returns a POST's fields, with the line ends that browsers send undone.
func readForm(c echo.Context) (url.Values, error) {
	r := c.Request()
	r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, maxForm)
	err := r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fault.New(fault.TooLarge, msg.FormTooLarge)
	} else if err != nil {
		return nil, fault.New(fault.InvalidRequest, msg.FormUnreadable)
	}
	for name, values := range r.PostForm {
		for i, value := range values {
			if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
				return nil, fault.New(fault.InvalidRequest, msg.FieldUnreadable(name))
			}
			values[i] = strings.ReplaceAll(value, "\r\n", "\n")
		}
	}
	return r.PostForm, nil
}

// remark returns a field in which a person explains themselves.
func (v *visit) remark(name string) (string, error) {
	text := strings.TrimSpace(v.form.Get(name))
	if utf8.RuneCountInString(text) > maxRemark {
		return "", fault.Invalid("/"+name, msg.RemarkTooLong)
	}
	return text, nil
}

func (v *visit) pathParam(name string) string {
	value, _ := url.PathUnescape(v.Param(name))
	return value
}
