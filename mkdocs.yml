site_name: rillet
site_description: Stream learning in a fixed number of bytes
site_dir: build/site
use_directory_urls: false # So that the pages also open from disk.
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: readthedocs
  highlightjs: false # It would be loaded from the network.
  navigation_depth: 3
extra_css: [site.css]

markdown_extensions:
  - def_list
  - pymdownx.highlight: { noclasses: true, pygments_lang_class: true }
  - pymdownx.superfences
  - toc: { permalink: true }

hooks: [docs/reference.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/reference.py]
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            heading_level: 3
            line_length: 80
            members_order: source
            filters: ["!^_"]
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Getting started: index.md
  - Tutorials:
      - A model in firmware: tutorial-firmware.md
      - A model behind a feed: tutorial-feed.md
      - Comparing your learner: tutorial-research.md
  - Guides:
      - budgets.md
      - learners.md
      - recommend.md
      - data.md
      - signals.md
      - regression.md
      - anomalies.md
      - models.md
      - feeds.md
      - devices.md
      - evaluate.md
      - own-learner.md
      - studies.md
      - attenmlp.md
  - Reference:
      - glossary.md
      - benchmarks.md
      - Python: python.md
      - Command line: cli.md
      - json.md
      - c-api.md
      - file-format.md
  - Inside:
      - design.md
      - contributing.md
