# These run in the environment that you commit from, since DAG files need your own providers and packages.
- id: airflow-lineage-check
  name: Check that declared datasets will link
  entry: airflow-lineage check
  args: [--dags, dags]
  language: system
  files: \.(py|sql|ya?ml|jsonl?|toml)$
  pass_filenames: false
- id: airflow-lineage-fix
  name: Repair literal datasets
  entry: airflow-lineage fix
  language: system
  types: [python]
