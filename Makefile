# Each environment is built on first use, from the pins in requirements/.
UV := .venvs/tools/bin/uv
DEV := .venvs/newest/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(DEV)/deno
ASSETS := airflow_lineage_provider/report/html/assets

# The releases that Amazon MWAA ships. CI tests the first two, beside the newest Airflow.
IN_CI := 2.10.3 3.0.6
THE_REST := 2.11.0 2.11.2 3.2.1 3.3.1
EXTRAS := amazon iceberg kafka postgres spark
CONSTRAINTS ?= ../shared/data/constraints

# The Python of an environment.
python = $(if $(filter newest,$1),3.13,$(if $(filter airflow-2.10.3 airflow-3.1.8,$1),3.11,3.12))

# What touches Airflow, OpenLineage's client or SQLAlchemy, and so runs on every release.
AIRFLOW_TESTS := $(addprefix tests/,capture catalog cli/test_check_dags.py compatibility connections dagbag extraction datasets \
	delivery/atlan/test_operator.py delivery/test_http.py delivery/test_transports.py \
	deployment/test_examples.py deployment/test_scheduler_airflow2.py hooks leaks/test_dags.py listener \
	crawlers/test_iceberg.py crawlers/test_sql.py files ingest/csv/test_files.py ingest/csv/test_lifecycle.py ingest/csv/test_workbooks.py \
	operators test_plugin.py test_testing.py test_transformer.py team validation \
	sql/test_cases.py sql/test_lineage.py)
PYTEST := pytest -n 2 --dist loadfile -q

# Airflow starts several times faster once its bytecode is cached.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: docs demo test test-slow test-real test-ci test-matrix lint environments pins
.PRECIOUS: .venvs/%/ready

demo: .venvs/demo/ready
	@rm -rf .demo
	@.venvs/demo/bin/airflow-lineage demo --home .demo

test: .venvs/newest/ready
	$(DEV)/pytest -n 2 --dist worksteal -q -m "not slow"

# Schedulers, browsers, backends and install checks.
test-slow: $(patsubst %,.venvs/%/ready,newest airflow-3.0.6 airflow-3.1.8 rentgen dbt)
	$(DEV)/$(PYTEST) -m slow

# One release, as in `make test-2.11.2`.
test-%: .venvs/airflow-%/ready
	$(<D)/bin/$(PYTEST) $(AIRFLOW_TESTS) $(LEFT_OUT)

# `make test-slow` runs the demo on this release, from a wheel. The four folders use no Airflow,
# and this release has the SQLAlchemy of 2.10.3 and the sqlglot of the newest.
test-3.0.6: LEFT_OUT := $(addprefix --deselect tests/,deployment/test_examples.py::test_the_demo_runs catalog/ files/ ingest/ sql/)

# Kafka, Spark, dbt and the producers' own naming code. The oldest Kafka client logs in too.
test-real: $(UV)
	$(MAKE) --no-print-directory --jobs 4 $(patsubst %,.venvs/%/ready,real dbt jars airflow-2.10.3)
	.venvs/real/bin/$(PYTEST) tests/real
	.venvs/airflow-2.10.3/bin/pytest -q tests/real/test_kafka.py -k login

test-ci: test test-slow $(IN_CI:%=test-%)
test-matrix: $(THE_REST:%=test-%)

lint: .venvs/newest/ready
	$(DEV)/ruff check
	$(DEV)/ruff format --check
	$(DEV)/mypy
	$(DEV)/lint-imports
	$(DENO) lint --quiet $(ASSETS)
	$(DENO) fmt --quiet --check $(ASSETS)
	$(DENO) check --quiet $(ASSETS)/live.js $(ASSETS)/file.js

# Writes the generated parts of the manual again.
docs: .venvs/newest/ready
	$(DEV)/python -m tests.doc_tables

environments: $(patsubst %,.venvs/%/ready,newest $(IN_CI:%=airflow-%) airflow-3.1.8 rentgen dbt)

# Resolves the pins again after a change to pyproject.toml or to an .in file.
COMPILE = $(UV) pip compile --quiet --no-header --no-annotate --python-version $(call python,$1) \
	--output-file requirements/$1.txt pyproject.toml
pins: $(addprefix pins-,$(IN_CI) $(THE_REST))
	$(call COMPILE,newest) --all-extras requirements/test.in requirements/newest.in
	$(UV) pip compile --quiet --no-header --no-annotate --python-version $(call python,newest) \
		--output-file requirements/celery.txt --constraint requirements/newest.txt requirements/celery.in
	$(call COMPILE,airflow-3.1.8) requirements/airflow-3.1.8.in
	$(call COMPILE,real) --extra amazon --extra kafka --extra postgres --extra spark requirements/test.in requirements/real.in
	$(UV) pip compile --quiet --no-header --no-annotate --python-version 3.12 --output-file requirements/dbt.txt requirements/dbt.in

pins-%: $(UV)
	echo apache-airflow==$* | $(call COMPILE,airflow-$*) $(EXTRAS:%=--extra %) requirements/test.in - \
		--constraint $(CONSTRAINTS)/$*.txt $(if $(filter 2.10.3,$*),requirements/lower-bounds.in)

$(UV): requirements/tools.txt
	python3 -m venv .venvs/tools
	.venvs/tools/bin/pip install --quiet -r $<
	@touch $@

# The Python comes from conda-forge if micromamba is installed, since pyenv's builds are much slower.
# Otherwise it comes from PATH, from pyenv, or from uv's own downloads.
define new_environment
	rm -rf $(@D)
	command -v micromamba >/dev/null \
		&& micromamba create --quiet --yes --channel conda-forge --prefix "$(abspath $(@D))" 'python$1' \
		|| { rm -rf $(@D) && PATH="$$(printf '%s:' "$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/*/bin)$$PATH" \
			$(UV) venv --quiet --python '$1' $(@D); }
endef

.venvs/demo/ready: requirements/newest.txt pyproject.toml | $(UV)
	@$(call new_environment,>=3.11$(comma)<3.14)
	$(UV) pip install --quiet --python $(@D) --constraint $< --editable .
	@touch $@

.venvs/rentgen/ready .venvs/dbt/ready: .venvs/%/ready: requirements/%.txt | $(UV)
	@$(call new_environment,==3.12.*)
	$(UV) pip install --quiet --python $(@D) --requirement $<
	@touch $@

.venvs/jars/ready: tests/real/java/pom.xml
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory="$(abspath $(@D))" \
		-Dmdep.useSubDirectoryPerScope -Dmdep.stripVersion
	@touch $@

.venvs/newest/ready: requirements/celery.txt
.venvs/%/ready: requirements/%.txt | $(UV)
	@$(call new_environment,==$(call python,$*).*)
	$(UV) pip install --quiet --python $(@D) $(addprefix --requirement ,$^)
	$(UV) pip install --quiet --python $(@D) --no-deps --editable .
	@touch $@

comma := ,
