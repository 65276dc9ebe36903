# Save as .gitlab-ci.yml. docs/nightly.md describes the image.
coverage:
  image: cuda-with-cucov
  tags: [gpu]
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - cucov build -- cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=90
    - cucov build -- cmake --build build --parallel 4
    - cucov run -- ctest --test-dir build
    - cucov add build
    - cucov report
    - cucov report --format cobertura -o coverage.xml
    - git diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA" HEAD > change.patch
    - cucov report --patch change.patch --fail-under 90 --fail-under-branches 75 --format markdown -o comment.md
  coverage: '/^TOTAL \d+\.\d+%/'
  artifacts:
    when: always
    expose_as: coverage of the change
    paths: [comment.md]
    reports:
      # GitLab paints the merge request's diff from this.
      coverage_report: {coverage_format: cobertura, path: coverage.xml}
