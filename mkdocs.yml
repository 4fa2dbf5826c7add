site_name: lava-rsnn
theme:
  name: material
  font: false
  features: [content.code.copy]
markdown_extensions: [pymdownx.superfences, tables]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_toc_entry: false
            show_source: false
            separate_signature: true
            show_signature_annotations: true
validation:
  anchors: warn
nav:
  - index.md
  - method.md
  - distances.md
  - loss.md
  - studies.md
  - settings.md
  - compare.md
  - plots.md
  - lava.md
  - gpu.md
  - loihi.md
  - nir.md
  - formats.md
  - findings.md
  - performance.md
  - architecture.md
  - extending.md
  - glossary.md
  - api.md
