VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
# mmcv asks for the OpenCV build that needs libGL, which servers often lack.
headless = $(1)/python -c "import cv2" 2>/dev/null || \
	$(1)/python -m pip install --force-reinstall --no-deps opencv-python-headless

.PHONY: interpreter setup browser demo test test-stacks lint

interpreter:
	@$(PYTHON) -c '' 2>/dev/null || { \
		echo "$(PYTHON) was not found. Get it with 'uv python install $(VERSION)', with"; \
		echo "'pyenv install $(VERSION)' or from python.org, or name it: make PYTHON=/path/to/python"; \
		exit 1; } >&2

setup: .venv/installed

# An environment of another Python is made anew, since its packages would not load.
.venv/installed: .python-version pyproject.toml setup.py plugins/mmorbit.pth plugins/mmorbit.start
	@$(MAKE) --no-print-directory interpreter
	[ "$$($(BIN)/python -V 2>&1)" = "$$($(PYTHON) -V)" ] || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --only-binary :all: --no-binary searoute --editable ".[mmdet,dev]"
	$(call headless,$(BIN))
	touch $@

demo: setup
	$(BIN)/python tools/train.py configs/sar_fast_demo.py --max-minutes 2.5 --work-dir work_dirs/demo
	$(BIN)/python tools/test.py configs/sar_fast_demo.py --work-dir work_dirs/demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# For the review page's tests: Debian's Chromium where it can be installed, or else Playwright's.
browser: setup
	@command -v chromium || command -v google-chrome || \
		{ [ "$$(id -u)" = 0 ] && apt-get update && apt-get install -y --no-install-recommends chromium; } || \
		$(BIN)/playwright install --only-shell chromium

test: lint browser
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Slow, and needs a C++ compiler and python3.15: mmorbit in stacks that were there before it.
test-stacks: test-stack-onedl test-stack-next

# The maintained fork, with compiled ops, which have to be built against the torch beside them.
.stacks/onedl.txt: | interpreter
	$(PYTHON) -m venv --clear .stacks/onedl
	.stacks/onedl/bin/pip install torch torchvision setuptools ninja psutil packaging
	.stacks/onedl/bin/pip download --no-deps --no-build-isolation --dest .stacks/onedl onedl-mmcv
	cd .stacks/onedl && tar -xf onedl_mmcv-*.tar.gz
	@# It asks for C++17, and torch's headers need C++20. Unoptimized, it builds sooner.
	sed -i.old "s/'-std=c++17'/'-std=c++20', '-O0', '-g0'/" .stacks/onedl/onedl_mmcv-*/setup.py
	PATH="$(CURDIR)/.stacks/onedl/bin:$$PATH" pip install --no-build-isolation .stacks/onedl/onedl_mmcv-*/
	.stacks/onedl/bin/pip install onedl-mmdetection
	$(call headless,.stacks/onedl/bin)
	.stacks/onedl/bin/pip freeze --all > $@

# mmdet 3.3 on the newest Python, which has no onnxruntime.
.stacks/next.txt:
	python3.15 -m venv --clear .stacks/next
	.stacks/next/bin/pip install torch torchvision mmdet mmengine "mmcv-lite<2.2"
	$(call headless,.stacks/next/bin)
	.stacks/next/bin/pip freeze --all > $@

test-stack-onedl: MORE_TESTS := tests/exporting
test-stack-%: .stacks/%.txt
	.stacks/$*/bin/pip install .
	@# Fails on, and lists, any package that the install replaced.
	! .stacks/$*/bin/pip freeze --all | grep -vxFf - $<
	.stacks/$*/bin/pip install build onnxscript pytest
	.stacks/$*/bin/mmorbit doctor
	OMP_NUM_THREADS=1 .stacks/$*/bin/pytest tests/compat tests/cli tests/model_file \
		tests/engine/test_hooks.py tests/engine/test_torch_backend.py \
		tests/installed/test_other_projects.py $(MORE_TESTS)
