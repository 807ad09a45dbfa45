name: Tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: quarto-dev/quarto-actions/setup@v2
        with:
          version: 1.9.38
      - run: pip install torch --index-url https://download.pytorch.org/whl/cpu
      - run: pip install -e '.[dev]'
      # The cells on real data are left out, since the data sets are not in the repository.
      - run: pytest -n auto
      - name: The real DINOv2 and SAM, in the tests that need no data set
        run: mkdir "$MENTALROT_DATA" && pytest -n auto -k 'dinov2 or manual/tutorial'
        env:
          MENTALROT_DATA: ${{ runner.temp }}/no-data-sets
          MENTALROT_NO_SKIPS: "1"
      - run: .ci/check
  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install uv
      - run: .ci/floors
        env:
          UV_TORCH_BACKEND: cpu
