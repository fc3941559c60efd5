LINT_VERSION    := v2.15.0
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
MODULE          := github.com/chunkstream/chunkstream

LINT    := bin/tools/$(LINT_VERSION)/golangci-lint
APIDIFF := bin/tools/$(APIDIFF_VERSION)/apidiff
NODE    := web/node_modules/.package-lock.json
BENCH   ?= .

# Property tests get a new seed with each commit, and the same one on every run of it.
ifndef PROPERTY_SEED
PROPERTY_SEED := $(shell printf %d 0x$$(git rev-parse --short=7 HEAD 2>/dev/null || echo 1))
endif
export PROPERTY_SEED

SCHEMAS := schema/engine.yaml internal/debugmap/wire.yaml gen/internal/fixture/fixture.yaml web/test/fixture/game.yaml \
	cmd/webdemo/internal/game/stats.yaml streaming/entities/internal/zoo/zoo.yaml examples/game/stats.yaml \
	examples/server/schema.yaml examples/multiplayer/internal/game/schema.yaml

# The packages that start goroutines, or whose code runs on several at once.
RACE := ./streaming ./streaming/internal/fetch ./streaming/internal/persist ./streaming/internal/contract \
	./streaming/mirror ./streaming/entities ./streaming/store ./streaming/stages ./streaming/lod \
	./streaming/diag ./streaming/metrics ./streaming/cluster ./world ./world/anvil \
	./cmd/internal/game ./examples/server

# The packages with files that build only for a browser.
WASM := ./cmd/webdemo/... ./cmd/internal/... ./internal/webhost ./streaming/store/... ./render ./render/internal/... \
	./examples/multiplayer ./world/internal/tilefile

# On Linux, tests get a display of their own, so that no window opens on the
# desktop. The demo and the benchmarks get one only where there is none.
ifeq ($(shell uname -s),Linux)
XVFB     := xvfb-run -a -s '-screen 0 1920x1200x24'
HEADLESS := $(if $(DISPLAY),,headless)
endif

.NOTPARALLEL:
.PHONY: help demo web generate test quick fresh lint api api-snapshot test-go test-race test-web bench

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "  make %-13s %s\n", $$1, $$2 }'

# The generated files are committed, so the generator is built only once the engine's schema is
# edited. A pattern such as ./... here would download every package's modules, NATS among them.
demo: ## Fly through a world; give flags as ARGS="-world FILE"
	@sh scripts/setup.sh build $(HEADLESS)
	@git diff --quiet HEAD -- schema/engine.yaml 2>/dev/null || go generate ./schema
	go build -o bin/demo ./cmd/demo
ifeq ($(HEADLESS),)
	bin/demo $(ARGS)
else
	@mkdir -p out && echo "There is no display, so the demo draws one picture under Xvfb."
	$(XVFB) bin/demo -screenshot "$(CURDIR)/out/demo.png" $(ARGS)
endif

web: ## Build the 3D and 2D pages, and serve them on loopback
	go run ./cmd/webdemo $(ARGS)

generate: ## Write the code, docs and bundles that come from schema/ and web/
	go generate ./...

test: ## Install what is missing, then run every check below
	@sh scripts/setup.sh build headless test
	@$(MAKE) --no-print-directory fresh lint api test-web test-go test-race

quick: $(NODE) ## Run the short tests, with no browser and no race detector
	@sh scripts/setup.sh build headless
	@$(MAKE) --no-print-directory fresh
	@echo "PROPERTY_SEED=$(PROPERTY_SEED)"
	$(XVFB) go test -short ./...
	npm --prefix web run --silent test

fresh: ## Fail if a generated file is stale
	go build -o bin/statsgen ./cmd/statsgen
	for schema in $(SCHEMAS); do bin/statsgen -check $$schema || exit 1; done
	go run ./web/bundle -check
	go mod tidy -diff

lint: $(LINT) $(NODE) ## Run golangci-lint, Biome and tsc
	$(LINT) run ./...
	GOOS=js GOARCH=wasm $(LINT) run $(WASM)
	GOARCH=386 CGO_ENABLED=0 go vet $$(go list ./... | grep -Ev '/(render|cmd/demo|internal/glwindow|examples/game|examples/multiplayer)')
	npm --prefix web run --silent lint
	npm --prefix web run --silent typecheck

# apidiff exits 0 whatever it finds. StatCount is meant to grow; the schema's lock guards the
# stats. The names inside programs are no API, since nothing can import them.
api: $(APIDIFF) ## Fail if the exported API breaks the committed snapshot
	@breaks=$$(GOFLAGS=-trimpath $(APIDIFF) -m -incompatible api/snapshot.bin $(MODULE) 2>bin/apidiff.log) || { cat bin/apidiff.log; exit 1; }; \
	breaks=$$(echo "$$breaks" | grep -Ev 'streaming\.StatCount: value changed|^- \./(cmd|examples|web)/'); \
	if [ -n "$$breaks" ]; then echo "These changes break programs written against the last release:"; echo "$$breaks"; exit 1; fi; \
	echo "The exported API is compatible with api/snapshot.bin."

api-snapshot: api ## Record additions to the exported API
	GOFLAGS=-trimpath $(APIDIFF) -m -w api/snapshot.bin $(MODULE)

test-go: $(NODE) ## Run the Go tests
	@echo "PROPERTY_SEED=$(PROPERTY_SEED)"
	$(XVFB) go test -timeout 30m ./...

test-race: ## Run the short tests with the race detector, where there are goroutines
	go test -race -short -timeout 30m $(RACE)

test-web: $(NODE) ## Run the TypeScript tests, those in Chromium too
	npm --prefix web run --silent test
	npm --prefix web run --silent test:browser

bench: ## Time each part beside its baseline; choose with BENCH=regexp
	@sh scripts/setup.sh build headless
	$(if $(HEADLESS),$(XVFB)) go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m \
		./streaming/... ./render ./world/... ./gen/internal/fixture

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(APIDIFF):
	GOBIN="$(CURDIR)/$(@D)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

$(NODE): web/package.json web/package-lock.json
	npm --prefix web ci --no-audit --no-fund
