package sqltarget

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The words that a statement may start with. Others, such as COMMIT and TRUNCATE, would escape the receipt or max_rows.
var (
	readCommands  = []string{"SELECT", "WITH", "VALUES", "TABLE"}
	rowCommands   = []string{"INSERT", "UPDATE", "DELETE", "MERGE"}
	writeCommands = slices.Concat(rowCommands, []string{"WITH", "SELECT", "CALL"})
)

var (
	// sqlToken matches a line comment, a string, a quoted name, a word, a parameter, a dollar quote or one character.
	sqlToken = regexp.MustCompile(`^(?s:--[^\n]*|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|` +
		`[\pL_][\pL\pN_$]*|\$\d+|\$(?:[\pL_][\pL\pN_]*)?\$|.)`)
	commentEdge = regexp.MustCompile(`/\*|\*/`)
	placeholder = regexp.MustCompile(`\{\{\s*(params|object|version|resource|op|user|agent)\b`)
)

// checkStatement finds the mistakes that need no database. The server itself refuses a second statement in any case.
func checkStatement(sql string, args int, isWrite bool) error {
	if placeholder.MatchString(sql) {
		return errors.New("is never a template: write $1, $2 and so on, and put the {{ }} in args")
	}
	tokens := tokenize(sql)
	if len(tokens) > 0 && tokens[len(tokens)-1] == ";" {
		tokens = tokens[:len(tokens)-1]
	}
	if slices.Contains(tokens, ";") {
		return errors.New("must be one statement; join several with WITH, or put them in a function")
	}
	first := slices.IndexFunc(tokens, func(token string) bool { return token != "(" })
	switch {
	case isWrite && (first < 0 || !slices.Contains(writeCommands, strings.ToUpper(tokens[first]))):
		return fmt.Errorf("must start with one of %s", strings.Join(writeCommands, ", "))
	case !isWrite && (first < 0 || !slices.Contains(readCommands, strings.ToUpper(tokens[first]))):
		return fmt.Errorf("runs in a read-only transaction, so it must start with one of %s",
			strings.Join(readCommands, ", "))
	}
	return checkParameters(tokens, args)
}

// isMeantToChangeRows reports whether the statement, or a part of its WITH, is an INSERT, UPDATE, DELETE or MERGE.
func isMeantToChangeRows(sql string) bool {
	previous := "("
	for _, token := range tokenize(sql) {
		startsPart := previous == "(" || previous == ")"
		if startsPart && slices.Contains(rowCommands, strings.ToUpper(token)) {
			return true
		}
		previous = token
	}
	return false
}

func checkParameters(tokens []string, args int) error {
	used := map[int]bool{}
	for _, token := range tokens {
		digits, isParameter := strings.CutPrefix(token, "$")
		if number, err := strconv.Atoi(digits); isParameter && err == nil {
			if number < 1 || number > args {
				return fmt.Errorf("uses %s, but args has %d", token, args)
			}
			used[number] = true
		}
	}
	for number := 1; number <= args; number++ {
		if !used[number] {
			return fmt.Errorf("never uses $%d, which args gives; a parameter takes no quotes around it", number)
		}
	}
	return nil
}

// tokenize leaves out spaces, comments and dollar-quoted strings.
func tokenize(sql string) (tokens []string) {
	for sql != "" {
		if strings.HasPrefix(sql, "/*") {
			sql = afterComment(sql)
			continue
		}
		token := sqlToken.FindString(sql)
		sql = sql[len(token):]
		if len(token) > 1 && token[0] == '$' && strings.HasSuffix(token, "$") {
			_, sql, _ = strings.Cut(sql, token)
		} else if strings.TrimSpace(token) != "" && !strings.HasPrefix(token, "--") {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// afterComment skips the block comment that sql starts with. They nest.
func afterComment(sql string) string {
	depth := 0
	for _, edge := range commentEdge.FindAllStringIndex(sql, -1) {
		if sql[edge[0]] == '/' {
			depth++
		} else {
			depth--
		}
		if depth == 0 {
			return sql[edge[1]:]
		}
	}
	return ""
}
