PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint

setup: .venv/installed

.venv/installed: pyproject.toml setup.py plugins/mmorbit.pth
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --only-binary :all: --editable ".[mmdet,dev]"
	@# mmcv asks for the OpenCV build that needs libGL, which servers often lack.
	$(BIN)/python -c "import cv2" 2>/dev/null || \
		$(BIN)/python -m pip install --force-reinstall --no-deps opencv-python-headless
	touch $@

demo: setup
	$(BIN)/python tools/train.py configs/sar_fast.py --max-minutes 2.5 --work-dir work_dirs/demo
	$(BIN)/python tools/test.py configs/sar_fast.py --work-dir work_dirs/demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
