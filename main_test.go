package eim_test

import (
	"os"
	"testing"

	"eim/internal/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }
