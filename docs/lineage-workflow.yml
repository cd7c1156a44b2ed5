# Copy this to .github/workflows/lineage.yml, and set the values under `env`. It expects these in your repository:
#   airflow-lineage.toml    from `airflow-lineage init`
#   lineage-baseline.jsonl  from `airflow-lineage check --dags FOLDER --write-baseline lineage-baseline.jsonl`
# If you have a catalog file, add `--catalog FILE` to each command. A table that does not exist then fails too.
name: Lineage
on: pull_request
permissions:
  contents: read
  pull-requests: write
env:
  DAGS: dags
  # A file that lists Airflow, its providers, and `airflow-lineage-provider @ git+<its URL>`.
  REQUIREMENTS: requirements.txt
  # If you have a dbt project, its adapter, such as dbt-postgres.
  DBT_ADAPTER: ""
jobs:
  lineage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r "$REQUIREMENTS"
      - name: Install dbt apart from Airflow
        if: ${{ env.DBT_ADAPTER != '' }}
        run: pipx install dbt-core && pipx inject dbt-core "$DBT_ADAPTER"
      - name: No new problem
        run: airflow-lineage check --dags "$DAGS" --baseline lineage-baseline.jsonl --format github
      - name: Coverage
        # This step only reports. Once every file can be read, remove the next line and add `--fail-under`.
        continue-on-error: true
        if: ${{ !cancelled() }}
        run: airflow-lineage coverage --dags "$DAGS"
      - name: Nothing breaks
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: airflow-lineage diff "$DAGS" --base "$BASE" --fail-on breaking --format markdown > lineage.md
      - name: Comment
        # A pull request from a fork has no right to comment.
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: test ! -s lineage.md || gh pr comment "$NUMBER" --body-file lineage.md --edit-last --create-if-none
