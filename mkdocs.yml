site_name: revlite
site_description: An interpreter and REPL for Rev, with a compiled sampler
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [highlight.css]
markdown_extensions:
  - codehilite:
      guess_lang: false
  - toc:
      permalink: true
validation:
  links:
    anchors: warn
