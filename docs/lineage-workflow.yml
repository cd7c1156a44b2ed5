# Copy this to .github/workflows/lineage.yml. It expects these in your repository:
#   dags/                   the DAG files
#   requirements.txt        Airflow, its providers, and `airflow-lineage-provider @ git+<its URL>`
#   warehouse.yaml          a catalog file, or the output of `airflow-lineage catalog export`
#   lineage-baseline.jsonl  from `airflow-lineage check --write-baseline`
name: Lineage
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  lineage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt
      - name: No new problem
        run: airflow-lineage check --dags dags --catalog warehouse.yaml --baseline lineage-baseline.jsonl --format github
      - name: Coverage
        if: ${{ !cancelled() }}
        run: airflow-lineage coverage --dags dags --catalog warehouse.yaml --fail-under 50
      - name: Nothing breaks
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: airflow-lineage diff dags --base "$BASE" --catalog warehouse.yaml --fail-on breaking --format markdown > lineage.md
      - name: Comment
        # A pull request from a fork has no right to comment.
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: test ! -s lineage.md || gh pr comment "$NUMBER" --body-file lineage.md --edit-last --create-if-none
