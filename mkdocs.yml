site_name: recbole-lcdr
site_description: Debiased recommendation for RecBole
use_directory_urls: false # The built site also works from a folder, without a server.

theme:
  name: readthedocs
  highlightjs: false # It would be fetched from another host.

nav:
  - index.md
  - concepts.md
  - Installing: install.md
  - Your own log: [own-data.md, serving.md, evidence.md]
  - Research: [study.md, extending.md, tuning.md, recbole.md]
  - Reference: [settings.md, reference.md, data.md, protocols.md, output.md, api.md]
  - Methods: [method.md, baselines.md, lcdr-plus.md]
  - Measurements: [results.md, recovery.md, performance.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            show_root_heading: true
            heading_level: 3
            filters: ["!^_"]
            show_root_full_path: false
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            members_order: source
            merge_init_into_class: true
