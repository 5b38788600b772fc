PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-stacks lint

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

# Slow, and needs micromamba: mmorbit in stacks that were there before it.
test-stacks: test-stack-compiled test-stack-onedl

.stacks/compiled.txt:
	micromamba create --yes --prefix ./.stacks/compiled --override-channels --channel conda-forge \
		mmcv=2.1.0 torchvision pip "setuptools<81"
	.stacks/compiled/bin/pip install mmdet==3.3.0 "numpy<2" opencv-python-headless
	.stacks/compiled/bin/pip freeze --all > $@

.stacks/onedl.txt:
	$(PYTHON) -m venv .stacks/onedl
	MMCV_WITH_OPS=0 .stacks/onedl/bin/pip install torch torchvision onedl-mmdetection onedl-mmcv
	.stacks/onedl/bin/pip freeze --all > $@

test-stack-%: .stacks/%.txt
	.stacks/$*/bin/pip install .
	@# Fails on, and lists, any package that the install replaced.
	! .stacks/$*/bin/pip freeze --all | grep -vxFf - $<
	.stacks/$*/bin/pip install build onnx pytest $$(.stacks/$*/bin/pip list --format freeze | grep ^numpy==)
	.stacks/$*/bin/mmorbit doctor
	.stacks/$*/bin/pytest tests/stack tests/cli tests/weights tests/engine/test_hooks.py \
		tests/inference/test_export.py tests/inference/test_network.py \
		tests/installed/test_other_projects.py
