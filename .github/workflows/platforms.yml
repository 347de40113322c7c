# Tests and packages glisten on each system. The outside suites of .ci/run are not part of this.
name: Platforms

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup default stable
      - run: cargo test --workspace --locked --no-fail-fast

  package:
    strategy:
      fail-fast: false
      matrix:
        # The program needs a glibc as new as the one that it was built with.
        system: [ubuntu-22.04, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      PACKAGE: glisten-${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default stable
      - name: Install the program, the driver and the C library
        run: |
          cargo install --locked --no-track --path crates/cli --root "$PACKAGE"
          crates/vulkan/install.sh "$PACKAGE/bin"
          crates/capi/install.sh "$PACKAGE"
          cp -R LICENSE-APACHE LICENSE-MIT README.md CHANGELOG.md docs "$PACKAGE"
      - name: Compile a shader, and draw it with each kind of back end
        run: |
          "$PACKAGE/bin/glisten" compile examples/blur.comp -o blur.spv
          "$PACKAGE/bin/glisten" render examples/orb.frag --size 64x64 -o generated.png
          "$PACKAGE/bin/glisten" render examples/orb.frag --size 64x64 -o interpreted.png --backend interpreter
          cmp generated.png interpreted.png
      # An archive keeps links and the right to execute, which an artifact does not.
      - run: tar -czf "$PACKAGE.tar.gz" "$PACKAGE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.PACKAGE }}
          path: ${{ env.PACKAGE }}.tar.gz
          if-no-files-found: error
