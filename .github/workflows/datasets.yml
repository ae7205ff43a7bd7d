# The main workflow has no data folder and skips the tests of the downloaded datasets, so that it does not depend on
# other people's repositories. This one requests the real addresses and runs those tests. It keeps no copy of the files,
# since not all of them may be passed on.
name: Datasets
on:
  push:
    paths: [datasets/**, tests/datasets/catalog/**, .github/workflows/datasets.yml]
  pull_request:
    paths: [datasets/**, tests/datasets/catalog/**, .github/workflows/datasets.yml]
  schedule:
    - cron: "0 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  datasets:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    env:
      EVENHAND_DATA: /tmp/evenhand-data
    steps:
      - uses: actions/checkout@v4
      - run: pip install -q tox
      - run: tox run -e run -- python -c "from evenhand.datasets import dataset_ids, fetch; [*map(fetch, dataset_ids())]"
      - run: tox run -e test -- tests/datasets/catalog
