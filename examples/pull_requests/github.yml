# Save as .github/workflows/coverage.yml. docs/nightly.md describes the image.
name: coverage
on: pull_request
permissions:
  contents: read
concurrency:
  group: coverage-${{ github.ref }}
  cancel-in-progress: true

jobs:
  coverage:
    runs-on: [self-hosted, linux]  # add the label of your runners with a GPU
    container: {image: cuda-with-cucov, options: --gpus all}
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
        with:
          # Annotations need the lines of the pull request's own commit, not those of its merge.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Build and test
        run: |
          cucov build -- cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=90
          cucov build -- cmake --build build --parallel 4
          cucov run -- ctest --test-dir build
          cucov add build
      - name: Judge the changed lines
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          GATES: --fail-under 90 --fail-under-branches 75
        run: |
          git config --global --add safe.directory "$PWD"  # the container's user does not own the checkout
          git diff "$BASE...HEAD" > change.patch
          read -ra gates <<< "$GATES"
          cucov report --patch change.patch "${gates[@]}" --format markdown -o comment.md || [ $? = 1 ]
          cat comment.md >> "$GITHUB_STEP_SUMMARY"
          cucov report --patch change.patch "${gates[@]}" --format github
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: comment, path: comment.md}

  # A job of its own, so that the pull request's code never runs with the right to write. A fork has none.
  comment:
    needs: coverage
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: comment}
      - env:
          GH_TOKEN: ${{ github.token }}
          URL: ${{ github.event.pull_request.html_url }}
        run: gh pr comment "$URL" --body-file comment.md --edit-last --create-if-none
