# Publishes a tag to PyPI, which must know this file and the environment `pypi` as a trusted publisher.
name: Release

on:
  push:
    # Not v1 and its like, which may move for the Action's users.
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

jobs:
  build:
    name: Build and check
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - name: Compare the tag with the version
        run: |
          version=$(PYTHONPATH=bot python -c 'import attractor; print(attractor.__version__)')
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The package's version is $version. Tag v$version, or change bot/attractor/__init__.py."
            exit 1
          fi
      - run: scripts/prepare-runner
      - run: .ci/run
      - run: scripts/check-install --dist dist
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # A job of its own, so that no test or dependency runs where it could publish.
  publish:
    name: Publish
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: pypi
    permissions:
      contents: read # for uv's lock
      id-token: write # which PyPI trades for a short-lived token
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - run: python -m pip install --require-hashes --requirement requirements/release.txt
      - run: uv publish --trusted-publishing always dist/*
