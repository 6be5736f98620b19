site_name: pua-lib
site_description: Where coding agents get stuck, measured from their logs.
use_directory_urls: false
hooks: [pua_lib/cli/manual.py]

nav:
  - Home: index.ipynb
  - Gaps: gaps.ipynb
  - Cost: cost.ipynb
  - Sessions: timeline.md
  - More results:
      - Failure patterns: patterns.ipynb
      - Replay: replay.ipynb
      - Tuning: tuning.ipynb
      - Trial: trial.ipynb
      - Workflow audit: audit.ipynb
  - Start here:
      - Getting started: getting-started.md
      - Work as a team: team.md
      - Moving over from PUA: moving-over.md
      - 中文简介: zh.md
  - Study your logs:
      - Fix what wastes the most: gap-ranking.md
      - Adopt a fix: fixes.md
      - Read and review sessions: show.md
      - Tune the thresholds: tuner.md
      - Ask your own question: notebooks.md
      - Keep a store: store.md
      - Privacy and publishing: privacy.md
  - Nudge an agent:
      - Install the hooks: live.md
      - When an agent is nudged: pressure.md
      - What the agent is told: messages.md
      - Workflows and the audit: workflows.md
      - Your own agent: own-agent.md
      - Test whether nudges help: trials.md
  - Reference:
      - Commands: commands.md
      - Python API: api.md
      - DataFrame columns: columns.md
      - Log formats: formats.md
      - How failures are detected: failures.md
      - Performance: performance.md
      - Architecture: architecture.md

# No fonts and no repo_url: both would call other servers.
theme:
  name: material
  font: false
  favicon: assets/icon.svg
  icon:
    logo: material/stairs-up
  features: [navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      toggle: {icon: material/weather-sunny, name: Switch to light}

extra:
  generator: false
  # Given a file of this name, the offline plugin does not fetch its own.
  polyfills: [assets/iframe-worker.js]
extra_css: [assets/site.css]
extra_javascript:
  [assets/search.js, assets/figures.js, assets/tables.js, assets/sessions.js, assets/timeline.js]

markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search:
      # Words end at punctuation too, and at the zero-width spaces that assets/search.js puts in.
      separator: '[\s\u200b\-,:;!?=\[\]()"`/|，。、：；（）“”？]+|\.(?!\w)|&\w+;'
  - offline
  # The notebooks arrive with their outputs.
  - mkdocs-jupyter:
      {include: ["*.ipynb"], ignore: ["*.md"], execute: false, cache: false, ignore_h1_titles: true}
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            docstring_section_style: list
