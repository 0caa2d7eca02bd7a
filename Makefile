export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd
export CGO_ENABLED := 0

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build setup demo test lint bench corpus calibration docs

build:
	go build -trimpath -o bin/proofload ./cmd/proofload

setup: build
	bin/proofload setup

demo: setup
	bin/proofload run examples/bracket.json

test: setup
	go test -count=1 -timeout 20m ./...

lint:
	go vet ./...
	go run $(GOLANGCI_LINT) run

# STUDIES narrows the run, as in: make bench STUDIES=bracket-small
bench: setup
	go run ./tools/bench $(STUDIES)

# FILES narrows the run, as in: make corpus FILES=cube-nx
corpus: setup
	go run ./tools/corpus $(FILES)

calibration: setup
	go run ./tools/calibrate > docs/calibration.md

docs: setup
	bin/proofload qualify > docs/verification.md
	go test ./internal/study -run TestReference -update
