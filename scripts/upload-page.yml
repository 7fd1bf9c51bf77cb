# An action of its own, which action.yml puts in place once there is a page to upload.
name: Upload a run's page
description: Uploads one HTML file as an artifact that a browser can open.

inputs:
  path:
    description: The file. Its name becomes the artifact's.
    required: true

runs:
  using: composite
  steps:
    - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        path: ${{ inputs.path }}
        archive: false
