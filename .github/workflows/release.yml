# A tag such as v0.1.0 makes a GitHub release with the wheels, the source distribution and the full
# binary. Nothing is published to a registry.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

env:
  RUST_VERSION: "1.95"

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Compare the tag with the version
        run: |
          version=$(python3 -c 'import tomllib; print(tomllib.load(open("Cargo.toml", "rb"))["workspace"]["package"]["version"])')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml has version $version."
            exit 1
          fi
      - name: Check advisories, licences, bans and sources
        uses: EmbarkStudios/cargo-deny-action@v2
        with:
          rust-version: ${{ env.RUST_VERSION }}
          arguments: --locked

  build:
    needs: check
    strategy:
      matrix:
        # Each is built on its own kind of machine, so that it can be tried there.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Build the wheel, and on Linux the binary
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUST_VERSION }}
          manylinux: "2_28"
          args: --release --locked --out dist
          # This runs in the manylinux container, so the binary needs no newer glibc than the wheel.
          before-script-linux: cargo build --release --locked -p argus-cli --target ${{ matrix.target }}
      - name: Build the binary on macOS
        if: runner.os == 'macOS'
        run: cargo build --release --locked -p argus-cli --target "$TARGET"
      - name: Try both
        run: |
          python -m pip install --no-index dist/*.whl
          python -m argus detectors
          "target/$TARGET/release/argus" k8s --help
      - name: Pack the binary
        run: tar -czf "dist/argus-$GITHUB_REF_NAME-$TARGET.tar.gz" LICENSE -C "target/$TARGET/release" argus
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  sdist:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          rust-toolchain: ${{ env.RUST_VERSION }}
          args: --out dist
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  # Only this job can write, and it runs no code from the checkout or its dependencies.
  release:
    needs: [build, sdist]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Make the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          sha256sum -- *.whl *.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" ./* --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
