package store

import (
	"os"
	"testing"

	"github.com/countersign/countersign/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
