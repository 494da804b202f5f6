PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
OUT := runs/quickstart
FIELDS ?= invoice
# Through the environment, so that a name may have spaces and quotes.
export PDF FIELDS

.PHONY: quickstart read tour test lint

# make quickstart PDF=bill.pdf reads that file and stops. With no PDF, the tour follows.
quickstart: read $(if $(PDF),,tour)

read: .venv/installed
	@$(BIN)/python -m layoutlm_jax.launch.demo --fields="$$FIELDS" --document="$$PDF" $(OUT)

# The tagger starts from random weights: so short a pre-training would lower its score.
tour: .venv/installed
	$(BIN)/layoutlm-jax train --config=quickstart_pretrain --workdir=$(OUT)/pretrained
	$(BIN)/layoutlm-jax train --config=quickstart --workdir=$(OUT)/tagger
	$(BIN)/python -m layoutlm_jax.launch.demo --model=$(OUT)/tagger/model $(OUT)
	$(BIN)/layoutlm-jax extract --model=$(OUT)/tagger/model $(OUT)/payslip.pdf $(OUT)/invoice.pdf \
		--format=html --output=$(OUT)/review.html
	$(BIN)/layoutlm-jax toc $(OUT)/report.pdf
	@echo "Open $(OUT)/review.html to see the fields on their pages."

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: setup.py constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: setup.py constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev,docile]'
	touch $@ .venv/installed
