site_name: lava-rsnn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [pymdownx.superfences, tables, toc: {toc_depth: 3}]
exclude_docs: |
  *.py
  __pycache__/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/installed_names.py]
            heading_level: 3
            inherited_members: true
            filters: ["!^_", "!^(checked|completing|parse|per_source|permutations_for)$"]
            members_order: source
            show_bases: false
            show_root_heading: true
            show_source: false
            separate_signature: true
            show_signature_annotations: true
validation:
  anchors: warn
nav:
  - Start here: index.md
  - Tutorials:
      - tutorials/train.md
      - tutorials/recording.md
      - tutorials/loihi.md
  - Guides:
      - studies.md
      - compare.md
      - plots.md
      - extending.md
      - loss.md
  - Lava and hardware:
      - lava.md
      - loihi.md
      - nir.md
      - gpu.md
  - Background:
      - method.md
      - distances.md
      - findings.md
      - performance.md
  - Reference:
      - glossary.md
      - settings.md
      - formats.md
      - api.md
      - architecture.md
